#pragma once

#include <cistern/operands.hpp>

#include "backend/device/device.hpp"
#include "backend/kernels/calls.hpp"

// Turns public operands into kernel calls, refusing any that a kernel could not run safely.
namespace cistern::detail {

struct ResidentKey {
  Parameters parameters;
  DeviceId device;
  DeviceMemory keyswitch;
  DeviceMemory bootstrap;
};

void require_on(DeviceId context, DeviceId operand, const char* name);

KeyswitchCall checked_keyswitch(DeviceId device, const DeviceKey& key,
                                const DeviceCiphertexts& input, DeviceCiphertexts& output,
                                const Routing& routing);

BootstrapCall checked_bootstrap(DeviceId device, const DeviceKey& key, const DeviceTables& tables,
                                const DeviceCiphertexts& input, DeviceCiphertexts& output,
                                const Routing& routing);

}  // namespace cistern::detail
