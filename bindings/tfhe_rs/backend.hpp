#pragma once

#include <cuda.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <unordered_set>

#include <cistern/pool.hpp>

#include "backend/kernels/kernels.hpp"

// TFHE-rs has no context object, so what stands behind its calls lasts as long as the process.
namespace cistern::detail::tfhe_rs {

// The pool and kernels of one GPU.
class Backend {
 public:
  explicit Backend(Pool pool);

  // Leaves the GPU current, since TFHE-rs launches its own kernels after any of our calls.
  void select() const;

  [[nodiscard]] Pool& pool() { return pool_; }
  [[nodiscard]] Device& device() const;
  [[nodiscard]] const Kernels& kernels() const { return *kernels_; }
  [[nodiscard]] std::size_t available_bytes() const;

  // Like cudaMalloc: any stream may use the block at once, and dropping it waits for the GPU.
  [[nodiscard]] void* allocate_for_any_stream(std::size_t bytes);
  // Like cudaFree. Only a block from the function above may still be in use.
  void drop(void* block);
  void drop(void* block, Stream& stream);

 private:
  bool forget_waiting(void* block);
  std::atomic<std::uint32_t>& waiting_like(void* block);

  Pool pool_;
  CUcontext context_;  // null for the host
  std::unique_ptr<Kernels> kernels_;
  Stream own_stream_;
  std::mutex mutex_;
  std::unordered_set<void*> waiting_;  // the blocks whose drop waits
  // How many of those have each hash. Most drops find 0 here, and need no lock.
  std::array<std::atomic<std::uint32_t>, 1021> waiting_by_hash_{};
};

// Made on first use, and selected.
Backend& backend_of(std::uint32_t gpu);
// Of all the GPUs that have been used.
BootstrapStatistics bootstrap_statistics();
// For tests: `gpu` stands for this pool's device from now on, which may be the host.
void install_backend(std::uint32_t gpu, Pool pool);

[[nodiscard]] void* create_stream(std::uint32_t gpu);
void destroy_stream(void* handle, std::uint32_t gpu);

// A stream as TFHE-rs passes it, for the length of a call. As in CUDA, a stream that we made
// decides which GPU works, whatever index comes with it.
class CallStream {
 public:
  CallStream(void* handle, std::uint32_t gpu);
  CallStream(const CallStream&) = delete;
  CallStream& operator=(const CallStream&) = delete;

  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] Stream& stream() const { return *stream_; }
  [[nodiscard]] DeviceStream raw() const;

 private:
  Backend* backend_;
  Stream* stream_ = nullptr;
  std::optional<Stream> adopted_;
};

// Like cudaFree and cudaFreeAsync, these also take a block of another GPU.
void drop(void* block, std::uint32_t gpu);
void drop(void* block, const CallStream& on);

}  // namespace cistern::detail::tfhe_rs
