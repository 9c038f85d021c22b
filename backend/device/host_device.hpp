#pragma once

#include <memory>

#include "backend/device/device.hpp"

namespace cistern::detail {

// The host device: its memory is the C heap and its streams are threads.
std::shared_ptr<Device> open_host_device();

}  // namespace cistern::detail
