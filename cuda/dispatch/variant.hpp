#pragma once

#include <string_view>

#include <cistern/stream.hpp>

#include "backend/device/card.hpp"
#include "backend/kernels/calls.hpp"
#include "backend/memory/device_stream.hpp"
#include "cuda/fft/device_twiddles.hpp"

namespace cistern::detail {

// What a kernel is told about the GPU that it runs on, which is the current one.
struct Gpu {
  Card card;
  DeviceTwiddles twiddles;
};

// One way to map a call to threads. All variants that cover a shape give the same bits.
template <class Call>
struct Variant {
  std::string_view name;
  // Loads its kernels. False if this GPU, or this build's code for it, cannot run them.
  bool (*load)();
  bool (*covers)(const decltype(Call::shape)& shape);
  void (*run)(const Call& call, const Gpu& gpu, Stream& stream);
};

using KeyswitchVariant = Variant<KeyswitchCall>;
using NarrowVariant = Variant<NarrowKeyswitchCall>;
using WideKeyswitchVariant = Variant<WideKeyswitchCall>;
using WideVariant = Variant<WideBootstrapCall>;

extern const KeyswitchVariant kGeneralKeyswitch;
extern const KeyswitchVariant kTensorKeyswitch16;
extern const KeyswitchVariant kTensorKeyswitch64;
extern const KeyswitchVariant kTensorKeyswitch128;
extern const KeyswitchVariant kFourByteDigits;

extern const NarrowVariant kNarrowGeneral;
extern const NarrowVariant kNarrowTensor32;
extern const NarrowVariant kNarrowTensor128;

extern const WideKeyswitchVariant kSixByteDigits;
extern const WideKeyswitchVariant kEightByteDigits;

extern const WideVariant kWideAlone;
extern const WideVariant kWideSpread8;
extern const WideVariant kWideSpread6;
extern const WideVariant kWidePair;
extern const WideVariant kWideOverlapped;
extern const WideVariant kWideSteps;

}  // namespace cistern::detail
