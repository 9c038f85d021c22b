#pragma once

#include <memory>

#include "backend/device/device.hpp"

namespace cistern::detail {

// A device for simulation. It has no memory, only addresses, and all its work finishes at once. The
// real pool runs over it, so a prediction cannot drift from the product.
std::shared_ptr<Device> open_counting_device();

}  // namespace cistern::detail
