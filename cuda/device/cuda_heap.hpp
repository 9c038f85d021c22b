#pragma once

#include <memory>

#include "backend/device/device.hpp"

namespace cistern::detail {

std::unique_ptr<DeviceHeap> create_cuda_heap(int ordinal, HeapOptions options);

}  // namespace cistern::detail
