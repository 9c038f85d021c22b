#pragma once

#include <bitset>
#include <span>
#include <string>
#include <vector>

#include "backend/engine/hardware_queues.hpp"
#include "backend/engine/work_under_way.hpp"
#include "cuda/dispatch/bootstrap_variant.hpp"

namespace cistern::detail {

// Gives a bootstrap to the variant that expects to finish it first on this card.
class BootstrapDispatcher {
 public:
  // Loads the variants on the current GPU.
  BootstrapDispatcher(std::span<const BootstrapVariant* const> variants, const Card& card,
                      std::size_t queues = hardware_queues());

  [[nodiscard]] std::vector<std::string> names(const BootstrapShape& shape) const;
  [[nodiscard]] std::size_t scratch_bytes(const BootstrapShape& shape, std::uint32_t count) const;

  // A variant takes the batch's first `count` ciphertexts, and any others are dispatched anew.
  struct Choice {
    const BootstrapVariant* variant;
    std::uint32_t count;
    double clocks;
  };
  // Bit i stands for the i-th variant that loaded.
  using Variants = std::bitset<kBootstrapVariants.size()>;
  // None if every variant that covers the shape is left out. It takes nothing from the host's heap.
  [[nodiscard]] std::optional<Choice> quickest(const BootstrapShape& shape, std::uint32_t count,
                                               const Load& others, Variants left_out = {}) const;

  // Beside other calls, it merges at `doors` if its variant can. Returns whether it did.
  bool run(const BootstrapCall& call, std::string_view forced, const Gpu& gpu, Stream& stream,
           const Load& others, const Doors* doors = nullptr) const;

 private:
  bool launch(const BootstrapVariant* variant, const BootstrapCall& call, const Gpu& gpu,
              Stream& stream, const Doors* doors) const;
  [[nodiscard]] bool covers(const BootstrapVariant* variant, const BootstrapShape& shape) const;
  [[nodiscard]] Choice best_of(const BootstrapVariant* variant, const BootstrapShape& shape,
                               std::uint32_t count, const Load& others) const;
  [[nodiscard]] Pace pace(const BootstrapVariant* variant, const BootstrapShape& shape,
                          std::uint32_t count) const;
  [[nodiscard]] double clocks(const BootstrapVariant* variant, const BootstrapShape& shape,
                              std::uint32_t count) const;
  [[nodiscard]] double clocks_beside(const BootstrapVariant* variant, const BootstrapShape& shape,
                                     std::uint32_t count, const Load& others) const;

  Card card_;
  std::size_t queues_;
  std::vector<const BootstrapVariant*> loaded_;
};

}  // namespace cistern::detail
