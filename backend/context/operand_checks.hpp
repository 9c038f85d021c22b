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

  // These check nothing.
  [[nodiscard]] KeyswitchCall keyswitch_call(BatchView<const std::uint64_t> inputs,
                                             BatchView<std::uint64_t> outputs,
                                             std::uint32_t count) const;
  [[nodiscard]] BootstrapCall bootstrap_call(BatchView<const std::uint64_t> inputs,
                                             BatchView<std::uint64_t> outputs,
                                             const std::uint64_t* tables,
                                             const std::uint64_t* table_indexes,
                                             std::uint32_t count, std::uint32_t functions) const;
};

void require_on(DeviceId context, DeviceId operand, const char* name);

KeyswitchCall checked_keyswitch(DeviceId device, const DeviceKey& key,
                                const DeviceCiphertexts& input, DeviceCiphertexts& output,
                                const Routing& routing);

BootstrapCall checked_bootstrap(DeviceId device, const DeviceKey& key, const DeviceTables& tables,
                                const DeviceCiphertexts& input, DeviceCiphertexts& output,
                                const Routing& routing);

}  // namespace cistern::detail
