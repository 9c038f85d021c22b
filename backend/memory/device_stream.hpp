#pragma once

#include <cistern/stream.hpp>

#include "backend/device/device.hpp"

namespace cistern::detail {

// For the library's own work. Unlike `native_handle`, it does not make the pool check for captures.
DeviceStream device_stream(const Stream& stream);

}  // namespace cistern::detail
