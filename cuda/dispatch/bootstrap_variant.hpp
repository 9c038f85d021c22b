#pragma once

#include <array>
#include <optional>

#include "cuda/dispatch/variant.hpp"
#include "cuda/merging/doors.hpp"

namespace cistern::detail {

// A variant's estimate of itself. The constants in one are fitted to times on an H100, and scaled
// by Card::clocks. A wrong estimate costs time, and never changes a result.
struct Pace {
  std::uint32_t wave;           // how many ciphertexts the card runs at once
  double clocks;                // of one step of the batch, or of one wave if the batch is larger
  std::uint32_t each_call = 0;  // what a call costs the card beyond its batch, in ciphertexts
};

// One way to map a 64-bit bootstrap to threads. All of one arithmetic give the same bits.
struct BootstrapVariant {
  std::string_view name;
  // Loads its kernels. False if this GPU, or this build's code for it, cannot run them.
  bool (*load)();
  // None if it does not cover the shape on this card.
  std::optional<Pace> (*pace)(const BootstrapShape& shape, std::uint32_t count, const Card& card);
  void (*run)(const BootstrapCall& call, const Gpu& gpu, Stream& stream) = nullptr;
  // The most that up to `count` ciphertexts take from the pool. Null if they take nothing.
  std::size_t (*scratch_bytes)(const BootstrapShape& shape, std::uint32_t count,
                               const Card& card) = nullptr;
  bool integer = false;
  // In place of `run`, for a variant that can merge with other calls.
  void (*merge)(const BootstrapCall& call, const Merging& merging, const Gpu& gpu,
                Stream& stream) = nullptr;
};

extern const BootstrapVariant kClassicPair;
extern const BootstrapVariant kClassicSingle;
extern const BootstrapVariant kClassicDouble;
extern const BootstrapVariant kClassicBulk;
extern const BootstrapVariant kMultiBitPair;
extern const BootstrapVariant kMultiBitQuad;
extern const BootstrapVariant kMultiBitBulk2;
extern const BootstrapVariant kMultiBitBulk4;
extern const BootstrapVariant kCompactFed;
extern const BootstrapVariant kCompactLone;
extern const BootstrapVariant kCompact;
extern const BootstrapVariant kResidentLone;
extern const BootstrapVariant kResident;
extern const BootstrapVariant kResidentPair;
extern const BootstrapVariant kSpread;
extern const BootstrapVariant kStreamed;
extern const BootstrapVariant kIntegerLone;
extern const BootstrapVariant kIntegerBulk;

inline constexpr std::array kBootstrapVariants{
    &kClassicPair,  &kClassicSingle, &kClassicDouble, &kClassicBulk,  &kMultiBitPair,
    &kMultiBitQuad, &kMultiBitBulk2, &kMultiBitBulk4, &kCompactFed,   &kCompactLone,
    &kCompact,      &kResidentLone,  &kResident,      &kResidentPair, &kSpread,
    &kStreamed,     &kIntegerLone,   &kIntegerBulk};

}  // namespace cistern::detail
