#pragma once

#include "cuda/bootstrap/common/rounds.hpp"
#include "cuda/dispatch/bootstrap_variant.hpp"

// Makes the FP64 bundles of any multi-bit shape. Each is laid out as a GGSW of a classic key.
namespace cistern::detail {

bool load_bundle_maker();

Rounds::Launch bundle_maker(const Gpu& gpu, Stream& stream);

// The pace of a chain, with what its bundles add: nothing, for a classic shape. `share` is
// the part of their time that the chain does not hide.
Pace with_bundles(Pace chain, const BootstrapShape& shape, std::uint32_t count, const Card& card,
                  double share = 1);

}  // namespace cistern::detail
