#pragma once

#include "backend/device/device.hpp"
#include "backend/kernels/calls.hpp"

namespace cistern::detail {

void load_linear_step();
void run_linear_step(const LinearCall& call, DeviceStream stream);

}  // namespace cistern::detail
