#include "cuda/fft/device_twiddles.hpp"

#include <algorithm>

namespace cistern::detail {

DeviceTwiddles::DeviceTwiddles(Device& device) {
  const Twiddles& host = twiddles();
  const OwnedStream stream(device, "cistern set-up");
  const auto upload = [&]<class Entry>(const std::vector<Entry>& table) {
    const std::size_t bytes = table.size() * sizeof(Entry);
    void* const copy = tables_.emplace_back(device.allocate(bytes)).get();
    stream.copy_to_device(copy, table.data(), bytes);
    return static_cast<const Entry*>(copy);
  };
  view_ = {upload(host.precise_forward), upload(host.forward), upload(host.inverse)};
  stream.synchronize();
  std::copy_n(host.forward.begin(), LeadingTwiddles::kCount, leading_.forward);
  std::copy_n(host.inverse.begin(), LeadingTwiddles::kCount, leading_.inverse);
}

}  // namespace cistern::detail
