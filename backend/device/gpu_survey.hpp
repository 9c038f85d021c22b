#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend/device/device.hpp"

// The entry points of cuda/device, free of CUDA's headers. They exist only with CISTERN_WITH_CUDA.
namespace cistern::detail {

struct GpuSurvey {
  std::vector<DeviceInfo> usable;
  std::string why_none;
};

GpuSurvey survey_gpus();
std::shared_ptr<Device> open_cuda_device(const DeviceInfo& info);

}  // namespace cistern::detail
