#include <cistern/context.hpp>

#include <algorithm>

#include "backend/context/uploads.hpp"
#include "backend/engine/engine.hpp"
#include "backend/memory/pool_stream.hpp"
#include "backend/scheme/batch_limits.hpp"
#include "backend/support/access.hpp"
#include "backend/support/profiling.hpp"

namespace cistern {
namespace {

using detail::Access;
using detail::copy_to_pool;
using detail::ProfileRange;
using detail::require;
using detail::shared_device;

constexpr std::size_t kWordBytes = sizeof(std::uint64_t);

bool all_distinct(std::span<const std::uint64_t> indexes, std::uint64_t largest) {
  std::vector<bool> seen(largest + 1);
  for (const std::uint64_t index : indexes) {
    if (seen[index]) return false;
    seen[index] = true;
  }
  return true;
}

}  // namespace

const Parameters& DeviceKey::parameters() const { return Access::state(*this).parameters; }
DeviceId DeviceKey::device() const { return Access::state(*this).device; }

std::size_t DeviceKey::size_bytes() const {
  const ParameterSpec& spec = parameters().spec();
  return (detail::keyswitch_shape(spec).key_words() + detail::bootstrap_shape(spec).key_words()) *
         kWordBytes;
}

Context::Context(DeviceId device, const Policy& policy) : Context(Pool(device, policy)) {}
Context::Context(Pool pool) : Context(std::move(pool), detail::arithmetic_from_environment()) {}
Context::Context(Pool pool, BootstrapArithmetic arithmetic)
    : pool_(std::move(pool)),
      state_(detail::make_kernels(Access::state(pool_).device(), arithmetic)) {}
Context::Context(Context&& other) noexcept = default;
Context& Context::operator=(Context&& other) noexcept = default;
Context::~Context() = default;

DeviceKey Context::upload(const ServerKey& key) const {
  const auto keyswitch = key.keyswitch_key();
  const auto bootstrap = key.bootstrap_key();
  require(!bootstrap.empty(), "the server key was used after it was moved from");
  const ProfileRange range("key conversion", keyswitch.size_bytes() + bootstrap.size_bytes());

  detail::Device& device = Access::state(pool_).device();
  const detail::OwnedStream stream(device, "cistern keys");
  const detail::Kernels& kernels = Access::state(*this);
  auto resident = std::make_shared<detail::ResidentKey>(detail::ResidentKey{
      key.parameters(),
      kernels.in_chosen_arithmetic(detail::bootstrap_shape(key.parameters().spec())),
      device.info().id, device.allocate(keyswitch.size_bytes()),
      device.allocate(bootstrap.size_bytes())});
  stream.copy_to_device(resident->keyswitch.get(), keyswitch.data(), keyswitch.size_bytes());
  kernels.convert_bootstrap_key(resident->shape, bootstrap, resident->bootstrap.get(), stream);
  stream.synchronize();
  return DeviceKey(std::move(resident));
}

DeviceCiphertexts Context::upload(const Ciphertexts& ciphertexts, Stream& stream) const {
  const DeviceId id = shared_device(*this, stream);
  DeviceCiphertexts copy(copy_to_pool(ciphertexts.words(), stream), id, ciphertexts.dimension());
  copy.set_integer_type(ciphertexts.integer_type());
  return copy;
}

DeviceTables Context::upload(const LookupTable& table, Stream& stream) const {
  return upload(std::span(&table, 1), stream);
}

DeviceTables Context::upload(std::span<const LookupTable> tables, Stream& stream) const {
  const DeviceId id = shared_device(*this, stream);
  require(!tables.empty(), "there must be at least one table to upload");
  const LookupTable& first = tables.front();
  std::vector<std::uint64_t> words;
  for (const LookupTable& table : tables) {
    require(!table.words().empty(), "a table was used after it was moved from");
    require(table.parameters() == first.parameters() &&
                table.function_count() == first.function_count(),
            "tables uploaded together need the same parameters and number of functions");
    words.insert(words.end(), table.words().begin(), table.words().end());
  }
  return {copy_to_pool<std::uint64_t>(words, stream), id, first.parameters(),
          first.function_count()};
}

DeviceIndexes Context::upload_indexes(std::span<const std::uint64_t> indexes,
                                      Stream& stream) const {
  const DeviceId id = shared_device(*this, stream);
  require(indexes.size() <= detail::kLargestBatch, "an index list has at most ",
          detail::kLargestBatch, " entries, not ", indexes.size());
  const std::uint64_t largest =
      indexes.empty() ? 0 : *std::max_element(indexes.begin(), indexes.end());
  require(largest < detail::kLargestBatch, "index ", largest, " is past the limit of ",
          detail::kLargestBatch, " items in a batch");
  return {copy_to_pool(indexes, stream), id, largest, all_distinct(indexes, largest)};
}

DeviceCiphertexts Context::allocate(std::uint32_t dimension, std::size_t count,
                                    Stream& stream) const {
  const DeviceId id = shared_device(*this, stream);
  return {stream.allocate(detail::batch_words(dimension, count) * kWordBytes), id, dimension};
}

Ciphertexts Context::download(const DeviceCiphertexts& ciphertexts, Stream& stream) const {
  detail::require_on(shared_device(*this, stream), ciphertexts.device(), "the batch");
  detail::require_not_capturing(stream, "download");
  Ciphertexts copy(ciphertexts.dimension(), ciphertexts.count());
  copy.set_integer_type(ciphertexts.integer_type());
  detail::device_stream(stream).copy_to_host(copy.words().data(), ciphertexts.data(),
                                             copy.words().size_bytes());
  stream.synchronize();
  return copy;
}

void Context::keyswitch(const DeviceKey& key, const DeviceCiphertexts& input,
                        DeviceCiphertexts& output, Stream& stream, const Routing& routing) const {
  keyswitch(DeviceKeyswitchKey(key), input, output, stream, routing);
}

void Context::bootstrap(const DeviceKey& key, const DeviceTables& tables,
                        const DeviceCiphertexts& input, DeviceCiphertexts& output, Stream& stream,
                        const Routing& routing) const {
  const detail::BootstrapCall call =
      detail::checked_bootstrap(shared_device(*this, stream), key, tables, input, output, routing);
  detail::forget_type(output);
  const ProfileRange range("bootstrap", call.count);
  if (call.count > 0) Access::state(*this).bootstrap(call, stream);
}

BootstrapStatistics Context::bootstrap_statistics() const {
  return Access::state(*this).statistics();
}

}  // namespace cistern
