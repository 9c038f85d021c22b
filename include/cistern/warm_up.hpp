#pragma once

#include <future>
#include <memory>
#include <optional>

#include <cistern/context.hpp>

namespace cistern {

/// Makes a context in the background: starts CUDA, loads the kernels and warms the buckets. The
/// constructor returns at once. If that work fails, every call below throws its error.
class WarmUp {
 public:
  /// With no device, takes `DeviceId::automatic()`, which itself has to start CUDA.
  explicit WarmUp(std::optional<DeviceId> device = std::nullopt,
                  const Policy& policy = Policy::from_environment());

  /// Waits only until work can be submitted. The buckets may still be warming.
  [[nodiscard]] Context& context() const;
  /// Whether all of it is done. Never blocks.
  [[nodiscard]] bool ready() const;
  void wait() const;

 private:
  friend struct detail::Access;
  std::shared_ptr<const std::shared_future<std::unique_ptr<Context>>> state_;
};

}  // namespace cistern
