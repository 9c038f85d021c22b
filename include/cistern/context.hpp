#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <cistern/blocks.hpp>
#include <cistern/bootstrap_statistics.hpp>
#include <cistern/ciphertexts.hpp>
#include <cistern/keys.hpp>
#include <cistern/lookup_table.hpp>
#include <cistern/operands.hpp>
#include <cistern/pool.hpp>

namespace cistern {

namespace detail {
class Kernels;
}

/// A device's pool and kernels. It is thread-safe. Calls are asynchronous on their stream unless
/// they say otherwise, and take their memory from that stream's pool. Host data may be changed as
/// soon as a call returns. Operands that do not match are refused with `InvalidArgument`.
class Context {
 public:
  explicit Context(DeviceId device = DeviceId::automatic(),
                   const Policy& policy = Policy::from_environment());
  explicit Context(Pool pool);
  /// Keys that this context uploads use `arithmetic` wherever they are used. The other
  /// constructors take it from CISTERN_ARITHMETIC, and FP64 is the default.
  Context(Pool pool, BootstrapArithmetic arithmetic);
  Context(Context&& other) noexcept;
  Context& operator=(Context&& other) noexcept;
  ~Context();

  [[nodiscard]] const DeviceInfo& device() const { return pool_.device(); }
  [[nodiscard]] Pool& pool() { return pool_; }
  [[nodiscard]] Stream create_stream(const std::string& name = "cistern") {
    return pool_.create_stream(name);
  }

  /// Copies the key and converts it on the device, on a stream of its own. Waits for that alone.
  [[nodiscard]] DeviceKey upload(const ServerKey& key) const;
  [[nodiscard]] DeviceCiphertexts upload(const Ciphertexts& ciphertexts, Stream& stream) const;
  [[nodiscard]] DeviceTables upload(const LookupTable& table, Stream& stream) const;
  [[nodiscard]] DeviceTables upload(std::span<const LookupTable> tables, Stream& stream) const;
  [[nodiscard]] DeviceIndexes upload_indexes(std::span<const std::uint64_t> indexes,
                                             Stream& stream) const;
  /// Room for `count` ciphertexts, with unspecified contents.
  [[nodiscard]] DeviceCiphertexts allocate(std::uint32_t dimension, std::size_t count,
                                           Stream& stream) const;
  /// Waits for the stream.
  [[nodiscard]] Ciphertexts download(const DeviceCiphertexts& ciphertexts, Stream& stream) const;

  /// Switches ciphertexts from the large key to the small one.
  void keyswitch(const DeviceKey& key, const DeviceCiphertexts& input, DeviceCiphertexts& output,
                 Stream& stream, const Routing& routing = {}) const;
  /// Applies tables to ciphertexts under the small key, giving fresh ones under the large key.
  /// Function f of a many-function table lands f times the batch size after the first result.
  void bootstrap(const DeviceKey& key, const DeviceTables& tables, const DeviceCiphertexts& input,
                 DeviceCiphertexts& output, Stream& stream, const Routing& routing = {}) const;
  /// Never waits for the device.
  [[nodiscard]] BootstrapStatistics bootstrap_statistics() const;

  // Building blocks for other libraries: docs/other-libraries.md.

  /// Each takes one key in the layout of docs/scheme.md, and waits as for a server key.
  [[nodiscard]] DeviceKeyswitchKey upload_keyswitch_key(const KeyswitchSpec& spec,
                                                        std::span<const std::uint64_t> words) const;
  [[nodiscard]] DeviceBootstrapKey upload_bootstrap_key(const BootstrapSpec& spec,
                                                        std::span<const std::uint64_t> words) const;
  /// One or more accumulators of (k + 1) N words, for any key with the k and N of `spec`.
  [[nodiscard]] DeviceRawTables upload_raw_tables(const BootstrapSpec& spec,
                                                  std::span<const std::uint64_t> words,
                                                  Stream& stream) const;
  [[nodiscard]] DeviceSums upload_sums(std::span<const WeightedSum> sums, Stream& stream) const;

  /// Views of the caller's device memory, from any allocator. It stays the caller's, and must
  /// outlive the work on it. Its length and contents cannot be checked.
  [[nodiscard]] DeviceCiphertexts borrow(std::uint64_t* words, std::uint32_t dimension,
                                         std::size_t count) const;
  [[nodiscard]] DeviceRawTables borrow_raw_tables(const BootstrapSpec& spec,
                                                  const std::uint64_t* words,
                                                  std::size_t count) const;
  /// The caller vouches that none exceeds `largest`, and that they differ if they route outputs.
  [[nodiscard]] DeviceIndexes borrow_indexes(const std::uint64_t* indexes, std::size_t count,
                                             std::uint64_t largest) const;

  void keyswitch(const DeviceKeyswitchKey& key, const DeviceCiphertexts& input,
                 DeviceCiphertexts& output, Stream& stream, const Routing& routing = {}) const;
  /// A phase of j / 2N gives coefficient j of the table, or minus coefficient j - N if j >= N.
  void bootstrap(const DeviceBootstrapKey& key, const DeviceRawTables& tables,
                 const DeviceCiphertexts& input, DeviceCiphertexts& output, Stream& stream,
                 const Routing& routing = {}) const;
  /// Writes sum i of `input`'s ciphertexts to ciphertext i of `output`.
  void combine(const DeviceSums& sums, const DeviceCiphertexts& input, DeviceCiphertexts& output,
               Stream& stream) const;
  /// Copies all of `input` to the start of `output`.
  void copy(const DeviceCiphertexts& input, DeviceCiphertexts& output, Stream& stream) const;
  /// A new batch that holds these, in order.
  [[nodiscard]] DeviceCiphertexts join(const std::vector<const DeviceCiphertexts*>& parts,
                                       Stream& stream) const;

 private:
  friend struct detail::Access;
  Pool pool_;
  std::unique_ptr<detail::Kernels> state_;
};

}  // namespace cistern
