#include "backend/device/device.hpp"

#include <limits>

#include "backend/device/gpu_survey.hpp"
#include "backend/device/host_device.hpp"
#include "backend/support/process.hpp"
#include "backend/support/text.hpp"

namespace cistern {
namespace {

// Never destroyed, so that static objects may use it in any order.
const detail::GpuSurvey& gpus() {
  detail::watch_process();
#ifdef CISTERN_WITH_CUDA
  static const auto& survey = *new detail::GpuSurvey(detail::survey_gpus());
#else
  static const auto& survey = *new detail::GpuSurvey{
      {}, "this build has no CUDA support; install the CUDA Toolkit (nvcc) and build again"};
#endif
  return survey;
}

[[noreturn]] void refuse_device(const std::string& cause) {
  std::vector<std::string> choices{"auto", "cpu"};
  for (const DeviceInfo& gpu : gpus().usable) {
    choices.push_back(detail::concat(gpu.id.ordinal(), " (", gpu.name, ")"));
  }
  throw InvalidArgument(detail::concat(cause, "; valid devices: ", detail::join(choices)));
}

const DeviceInfo& find_gpu(int ordinal) {
  for (const DeviceInfo& gpu : gpus().usable) {
    if (gpu.id.ordinal() == ordinal) return gpu;
  }
  const std::string why = gpus().usable.empty() ? " (" + gpus().why_none + ")" : "";
  refuse_device(detail::concat("there is no usable GPU ", ordinal, why));
}

}  // namespace

DeviceId DeviceId::gpu(int ordinal) {
  detail::require(ordinal >= 0, "a GPU's number cannot be negative, but is ", ordinal);
  return DeviceId(ordinal);
}

DeviceId DeviceId::automatic() { return gpus().usable.empty() ? host() : gpus().usable[0].id; }

DeviceId DeviceId::parse(std::string_view text) {
  if (text == "auto") return automatic();
  if (text == "cpu") return host();
  const auto ordinal = detail::read_whole_number(text);
  if (!ordinal || *ordinal > std::numeric_limits<int>::max()) {
    refuse_device("unknown device " + detail::quote(text));
  }
  return find_gpu(static_cast<int>(*ordinal)).id;
}

std::string DeviceId::to_string() const { return is_host() ? "cpu" : std::to_string(ordinal_); }

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices = gpus().usable;
  devices.push_back(detail::open_host_device()->info());
  return devices;
}

std::string why_no_gpu() { return gpus().usable.empty() ? gpus().why_none : ""; }

std::shared_ptr<detail::Device> detail::open_device(DeviceId id) {
  if (id.is_host()) return open_host_device();
#ifdef CISTERN_WITH_CUDA
  return open_cuda_device(find_gpu(id.ordinal()));
#else
  refuse_device(concat("there is no usable GPU ", id.ordinal(), " (", why_no_gpu(), ")"));
#endif
}

}  // namespace cistern
