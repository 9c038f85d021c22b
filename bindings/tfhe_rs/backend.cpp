#include "bindings/tfhe_rs/backend.hpp"

#include "backend/engine/engine.hpp"
#include "backend/memory/pool_stream.hpp"
#include "backend/support/access.hpp"
#include "backend/support/text.hpp"
#include "bindings/tfhe_rs/own_streams.hpp"
#include "cuda/device/runtime.hpp"

namespace cistern::detail::tfhe_rs {
namespace {

constexpr std::uint32_t kMostBackends = 256;

struct Registry {
  std::mutex making;
  std::array<std::atomic<Backend*>, kMostBackends> backends{};
};

// Never destroyed: Rust's statics and thread-locals drop their keys at any time.
Registry& registry() {
  static auto& one = *new Registry;
  return one;
}

// Releasing the driver's own memory waits for all pending work. Unlike a wait for the whole device,
// it leaves other threads' graph captures alone.
void wait_as_cuda_free_does(Device& device) {
  try {
    device.allocate(kAlignment).reset();
  } catch (const OutOfMemory&) {
    device.synchronize_all();
  }
}

// Call it while the first pool's refusal is being handled: that is thrown again if none takes it.
void drop_in_another_pool(void* block, const Backend& tried) {
  for (Backend* const backend : registry().backends) {
    if (backend == nullptr || backend == &tried) continue;
    try {
      return backend->drop(block);
    } catch (const InvalidArgument&) {
      continue;
    }
  }
  throw;
}

}  // namespace

Backend::Backend(Pool pool)
    : pool_(std::move(pool)),
      context_(pool_.device().id.is_host() ? nullptr
                                           : primary_context(pool_.device().id.ordinal())),
      kernels_(make_kernels(device())),
      own_stream_(pool_.create_stream("cistern cuda_malloc")) {}

void Backend::select() const {
  if (context_ == nullptr) return;
  // Asking is far quicker than setting, and the answer is nearly always yes.
  CUcontext current = nullptr;
  if (driver().get_current_context(&current) == CUDA_SUCCESS && current == context_) return;
  check(cudaSetDevice(pool_.device().id.ordinal()), "select the GPU");
}

Device& Backend::device() const { return Access::state(pool_).device(); }
std::size_t Backend::available_bytes() const { return Access::state(pool_).available_bytes(); }

void* Backend::allocate_for_any_stream(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  void* const block = pool_.allocate(bytes, own_stream_);
  own_stream_.synchronize();
  const std::scoped_lock lock(mutex_);
  if (waiting_.insert(block).second) ++waiting_like(block);
  return block;
}

std::atomic<std::uint32_t>& Backend::waiting_like(void* block) {
  return waiting_by_hash_[reinterpret_cast<std::uintptr_t>(block) % waiting_by_hash_.size()];
}

bool Backend::forget_waiting(void* block) {
  if (waiting_like(block) == 0) return false;
  const std::scoped_lock lock(mutex_);
  if (waiting_.erase(block) == 0) return false;
  --waiting_like(block);
  return true;
}

void Backend::drop(void* block) {
  if (forget_waiting(block)) wait_as_cuda_free_does(device());
  pool_.free_idle(block);
}

void Backend::drop(void* block, Stream& stream) {
  forget_waiting(block);
  pool_.free(block, stream);
}

Backend& backend_of(std::uint32_t gpu) {
  require(gpu < kMostBackends, "there is no GPU ", gpu);
  std::atomic<Backend*>& slot = registry().backends[gpu];
  if (slot == nullptr) {
    const std::scoped_lock lock(registry().making);
    if (slot == nullptr) slot = new Backend(Pool(DeviceId::gpu(static_cast<int>(gpu))));
  }
  Backend& backend = *slot;
  backend.select();
  return backend;
}

BootstrapStatistics bootstrap_statistics() {
  BootstrapStatistics all;
  for (const Backend* const backend : registry().backends) {
    if (backend == nullptr) continue;
    const BootstrapStatistics one = backend->kernels().statistics();
    all = {all.ciphertexts + one.ciphertexts, all.calls + one.calls,
           all.merged_calls + one.merged_calls, all.batches + one.batches};
  }
  return all;
}

void install_backend(std::uint32_t gpu, Pool pool) {
  delete registry().backends.at(gpu).exchange(new Backend(std::move(pool)));
}

void* create_stream(std::uint32_t gpu) {
  Backend& backend = backend_of(gpu);
  Stream stream = backend.pool().create_stream("tfhe-rs");
  void* const handle = Access::state(stream).expose();
  OwnStreams::get().add(handle, backend, std::move(stream));
  return handle;
}

void destroy_stream(void* handle, std::uint32_t gpu) {
  Backend& backend = backend_of(gpu);
  if (!OwnStreams::get().remove(handle)) backend.device().destroy_stream(handle);
}

CallStream::CallStream(void* handle, std::uint32_t gpu) : backend_(&backend_of(gpu)) {
  if (OwnStreams::Entry* const own = OwnStreams::get().find(handle)) {
    backend_ = own->backend;
    stream_ = &*own->stream;
    return;
  }
  stream_ = &adopted_.emplace(backend_->pool().adopt(NativeStream{handle}));
}

DeviceStream CallStream::raw() const { return device_stream(*stream_); }

void drop(void* block, std::uint32_t gpu) {
  Backend& backend = backend_of(gpu);
  try {
    backend.drop(block);
  } catch (const InvalidArgument&) {
    drop_in_another_pool(block, backend);
  }
}

void drop(void* block, const CallStream& on) {
  try {
    on.backend().drop(block, on.stream());
  } catch (const InvalidArgument&) {
    on.stream().synchronize();
    drop_in_another_pool(block, on.backend());
  }
}

}  // namespace cistern::detail::tfhe_rs
