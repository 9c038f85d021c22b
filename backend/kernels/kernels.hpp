#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <cistern/bootstrap_statistics.hpp>
#include <cistern/stream.hpp>

#include "backend/device/device.hpp"
#include "backend/kernels/calls.hpp"
#include "backend/kernels/residues.hpp"

namespace cistern::detail {

// Names of kernel variants. Where one is empty, the fastest for the call is taken.
struct VariantChoice {
  std::string keyswitch;  // also that to 32 bits, and that within 64-bit packing
  std::string bootstrap;  // also the 128-bit one
};

// The operations of one device. They are asynchronous on the stream and take any scratch memory
// from its pool. They trust their arguments, and a batch is never empty.
class Kernels : public Interface {
 public:
  // `converted` is device memory of exactly the standard key's size.
  virtual void convert_bootstrap_key(const BootstrapShape& shape,
                                     std::span<const std::uint64_t> standard, void* converted,
                                     DeviceStream stream) const = 0;
  virtual void linear(const LinearCall& call, Stream& stream) const = 0;
  virtual void keyswitch(const KeyswitchCall& call, Stream& stream) const = 0;
  virtual void bootstrap(const BootstrapCall& call, Stream& stream) const = 0;

  // The most that a bootstrap of up to `count` ciphertexts takes from the pool.
  [[nodiscard]] virtual std::size_t scratch_bytes(const BootstrapShape& shape,
                                                  std::uint32_t count) const = 0;

  // For a run of many bootstraps, which other callers should see coming. Calls submit(others) with
  // a guess at how many of those run beside it.
  virtual void among_callers(Stream& /*stream*/, std::size_t /*usual_batch*/,
                             const std::function<void(std::size_t)>& submit) const {
    submit(0);
  }
  [[nodiscard]] virtual BootstrapStatistics statistics() const = 0;

  // The stages of a service. The 128-bit bootstrap takes the shapes that `wide::covers` does. Both
  // its keys are device memory, the converted one of `wide::converted_key_bytes`.
  virtual void convert_wide_key(const BootstrapShape& shape, const Word128* standard,
                                void* converted, DeviceStream stream) const = 0;
  virtual void wide_bootstrap(const WideBootstrapCall& call, Stream& stream) const = 0;
  virtual void narrow_keyswitch(const NarrowKeyswitchCall& call, Stream& stream) const = 0;
  virtual void pack(const PackingCall<std::uint64_t>& call, Stream& stream) const = 0;
  virtual void pack(const PackingCall<Word128>& call, Stream& stream) const = 0;

  // The variants that can run this shape here. All give the same bits.
  [[nodiscard]] virtual std::vector<std::string> variants(const KeyswitchShape& shape) const = 0;
  [[nodiscard]] virtual std::vector<std::string> variants(const BootstrapShape& shape) const = 0;
  [[nodiscard]] virtual std::vector<std::string> narrow_variants(
      const KeyswitchShape& shape) const = 0;
  [[nodiscard]] virtual std::vector<std::string> wide_variants(
      const BootstrapShape& shape) const = 0;

  // Which arithmetic keys are converted for. A bootstrap follows its key.
  void choose(BootstrapArithmetic arithmetic) { arithmetic_ = arithmetic; }
  [[nodiscard]] BootstrapShape in_chosen_arithmetic(BootstrapShape shape) const {
    shape.integer = arithmetic_ == BootstrapArithmetic::kInteger && residues::covers(shape);
    return shape;
  }

  // For tests and benchmarks, before any work is submitted.
  void force(VariantChoice choice) { forced_ = std::move(choice); }

 protected:
  [[nodiscard]] const VariantChoice& forced() const { return forced_; }

 private:
  BootstrapArithmetic arithmetic_ = BootstrapArithmetic::kFp64;
  VariantChoice forced_;
};

std::unique_ptr<Kernels> make_host_kernels();
// Exists only with CISTERN_WITH_CUDA.
std::unique_ptr<Kernels> make_cuda_kernels(Device& device);

}  // namespace cistern::detail
