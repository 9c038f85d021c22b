#include "tests/support/gate.hpp"

#include "backend/device/host_queue.hpp"
#include "backend/memory/device_stream.hpp"
#ifdef CISTERN_WITH_CUDA
#include "cuda/device/runtime.hpp"
#endif

namespace cistern::test {

constexpr std::chrono::seconds kPatience{5};  // so that a test fails instead of hanging

Gate::Gate(Stream& stream) {
  std::shared_future<void> opened = promise_->get_future();
  if (stream.device().is_host()) {
    detail::host_queue(detail::device_stream(stream).handle).submit([opened] {
      opened.wait_for(kPatience);
    });
    return;
  }
#ifdef CISTERN_WITH_CUDA
  using Future = std::shared_future<void>;
  const auto wait = [](void* future) {
    std::unique_ptr<Future>(static_cast<Future*>(future))->wait_for(kPatience);
  };
  detail::check(cudaLaunchHostFunc(detail::native(detail::device_stream(stream).handle), wait,
                                   new Future(opened)),
                "stall a stream");
#endif
}

}  // namespace cistern::test
