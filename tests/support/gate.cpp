#include "tests/support/gate.hpp"

#include "backend/device/host_stream.hpp"
#include "backend/memory/pool_core.hpp"
#ifdef CISTERN_WITH_CUDA
#include "cuda/device/runtime.hpp"
#endif

namespace cistern::test {

Gate::Gate(Stream& stream) {
  const std::shared_future<void> opened = promise_->get_future();
  if (stream.device().is_host()) {
    detail::HostStream::from(detail::device_stream(stream)).submit([opened] { opened.wait(); });
    return;
  }
#ifdef CISTERN_WITH_CUDA
  using Future = std::shared_future<void>;
  const auto wait = [](void* future) {
    std::unique_ptr<Future>(static_cast<Future*>(future))->wait();
  };
  detail::check(
      cudaLaunchHostFunc(detail::native(detail::device_stream(stream)), wait, new Future(opened)),
      "stall a stream");
#endif
}

}  // namespace cistern::test
