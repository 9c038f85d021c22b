#pragma once

#include <initializer_list>

#include "workloads/encrypted_work.hpp"

// The habits of TFHE-rs's integer layer, as its traces show them: every operation allocates its
// scratch memory and uploads its tables anew, and waits for its stream many times. The tables here
// are random permutations, so the results can be checked but mean nothing.
//
// It also makes the layer's many small fills and copies, though no result needs them. They queue
// for the same lock in the driver as allocations do, so without them the driver's pool would look
// better than it is.
namespace cistern::workloads {

using Buffers = std::vector<Buffer>;

// Memory that the Rust side owns. It is freed with no stream, after a wait.
class OwnedMemory {
 public:
  OwnedMemory(Pool& pool, Stream& stream, std::size_t bytes);
  OwnedMemory(OwnedMemory&& other) noexcept
      : pool_(other.pool_), stream_(other.stream_), data_(std::exchange(other.data_, nullptr)) {}
  OwnedMemory& operator=(OwnedMemory&&) = delete;
  ~OwnedMemory();

  [[nodiscard]] void* data() const { return data_; }

 private:
  Pool& pool_;
  Stream& stream_;
  void* data_;
};

// Blocks under the large key, or the small one, with what they should decrypt to.
struct Blocks {
  DeviceCiphertexts view;
  Words messages;
};

// One thread's stream, and the calls that the layer makes on it.
struct RadixLayer {
  // The bytes of so many blocks under the large key.
  [[nodiscard]] std::size_t large(std::size_t blocks) const;
  [[nodiscard]] Buffers allocate(std::initializer_list<std::size_t> sizes);
  [[nodiscard]] Buffers allocate_cleared(std::initializer_list<std::size_t> sizes);
  // Allocates, clears, and waits.
  [[nodiscard]] OwnedMemory own(std::size_t bytes);
  // The same, with that many bytes copied from the host.
  [[nodiscard]] OwnedMemory own_upload(std::size_t bytes);
  void wait(int times = 1);

  void clear(void* memory, std::size_t bytes) const;
  // These overwrite `memory`, or read it, with nothing that matters.
  void upload(void* memory, std::size_t bytes);
  void download_and_wait(const void* memory, std::size_t bytes);
  void linear_steps(const Buffer& memory, std::size_t steps) const;

  [[nodiscard]] Blocks view(void* memory, std::size_t blocks) const;
  [[nodiscard]] DeviceCiphertexts view_small(void* memory, std::size_t blocks) const;
  // `count` blocks, from and to the given positions.
  void copy(const Blocks& from, std::size_t first, Blocks& to, std::size_t at, std::size_t count);

  const EncryptedWork& work;
  Context& context;
  Random random;
  Stream stream;
  std::size_t bootstraps = 0;
  std::vector<std::byte> host_memory{};
};

struct LookupShape {
  std::size_t blocks;
  std::size_t tables = 1;
  int waits = 2;              // as it is set up, with those between its tables
  std::size_t functions = 1;  // that it has room for
  bool keyswitches = true;
};

// The memory for bootstraps of up to so many blocks.
class Lookup {
 public:
  Lookup(RadixLayer& layer, LookupShape shape);

  // Keyswitches and bootstraps the first `count` blocks in place.
  void apply(Blocks& blocks, std::size_t count);
  // Bootstraps all of `small` into `result`.
  void bootstrap(const Blocks& small, Blocks& result);
  // Frees it as the layer does, with two waits.
  void release();

 private:
  RadixLayer& layer_;
  Buffer workspace_;
  std::optional<DeviceTables> tables_;
  Words table_of_block_;
  std::vector<DeviceIndexes> indexes_;  // the first holds `table_of_block_`
  Buffers stages_;                      // before the keyswitch, after it, and after the bootstrap
};

}  // namespace cistern::workloads
