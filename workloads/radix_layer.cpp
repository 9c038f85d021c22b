#include "workloads/radix_layer.hpp"

#include <algorithm>

#include "backend/memory/device_stream.hpp"
#include "backend/support/quietly.hpp"

namespace cistern::workloads {
namespace {

constexpr std::size_t kWordBytes = sizeof(std::uint64_t);
constexpr std::size_t kIndexLists = 4;

std::uint64_t* words_of(void* memory) { return static_cast<std::uint64_t*>(memory); }

}  // namespace

OwnedMemory::OwnedMemory(Pool& pool, Stream& stream, std::size_t bytes)
    : pool_(pool), stream_(stream), data_(pool.allocate(bytes, stream)) {}

OwnedMemory::~OwnedMemory() {
  detail::quietly([&] {
    // After a failure, the wait that would have come first has not been made.
    if (std::uncaught_exceptions() > 0) return pool_.free(data_, stream_);
    pool_.free_idle(data_);
  });
}

std::size_t RadixLayer::large(std::size_t blocks) const {
  return blocks * (work.parameters().large_dimension() + 1) * kWordBytes;
}

Buffers RadixLayer::allocate(std::initializer_list<std::size_t> sizes) {
  Buffers buffers;
  for (const std::size_t bytes : sizes) buffers.push_back(stream.allocate(bytes));
  return buffers;
}

Buffers RadixLayer::allocate_cleared(std::initializer_list<std::size_t> sizes) {
  Buffers buffers = allocate(sizes);
  for (const Buffer& buffer : buffers) clear(buffer.data(), buffer.size());
  return buffers;
}

OwnedMemory RadixLayer::own(std::size_t bytes) {
  OwnedMemory memory(context.pool(), stream, bytes);
  clear(memory.data(), bytes);
  wait();
  return memory;
}

OwnedMemory RadixLayer::own_upload(std::size_t bytes) {
  OwnedMemory memory(context.pool(), stream, bytes);
  clear(memory.data(), bytes);
  upload(memory.data(), bytes);
  wait();
  return memory;
}

void RadixLayer::clear(void* memory, std::size_t bytes) const {
  detail::device_stream(stream).fill(memory, 0, bytes);
}

void RadixLayer::upload(void* memory, std::size_t bytes) {
  host_memory.resize(std::max(host_memory.size(), bytes));
  detail::device_stream(stream).copy_to_device(memory, host_memory.data(), bytes);
}

void RadixLayer::download_and_wait(const void* memory, std::size_t bytes) {
  host_memory.resize(std::max(host_memory.size(), bytes));
  detail::device_stream(stream).copy_to_host(host_memory.data(), memory, bytes);
  wait();
}

void RadixLayer::linear_steps(const Buffer& memory, std::size_t steps) const {
  const std::size_t bytes = std::min(large(1), memory.size() / 2);
  auto* const first = static_cast<std::byte*>(memory.data());
  for (std::size_t i = 0; i < steps; ++i)
    detail::device_stream(stream).copy_on_device(first + bytes, first, bytes);
}

void RadixLayer::wait(int times) {
  for (int i = 0; i < times; ++i) stream.synchronize();
}

Blocks RadixLayer::view(void* memory, std::size_t blocks) const {
  return {context.borrow(words_of(memory), work.parameters().large_dimension(), blocks),
          Words(blocks)};
}

DeviceCiphertexts RadixLayer::view_small(void* memory, std::size_t blocks) const {
  return context.borrow(words_of(memory), work.parameters().small_dimension(), blocks);
}

void RadixLayer::copy(const Blocks& from, std::size_t first, Blocks& to, std::size_t at,
                      std::size_t count) {
  if (count == 0) return;
  DeviceCiphertexts target = to.view.slice(at, count);
  context.copy(from.view.slice(first, count), target, stream);
  std::ranges::copy(std::span(from.messages).subspan(first, count), to.messages.data() + at);
}

Lookup::Lookup(RadixLayer& layer, LookupShape shape)
    : layer_(layer),
      workspace_(layer.stream.allocate(layer.large(shape.blocks))),
      table_of_block_(random_words(shape.blocks, shape.tables, layer.random)) {
  layer.clear(workspace_.data(), workspace_.size());
  std::vector<LookupTable> tables;
  for (std::size_t i = 0; i < shape.tables; ++i)
    tables.push_back(layer.work.tables()[i % EncryptedWork::kTables]);
  tables_ = layer.context.upload(tables, layer.stream);
  while (indexes_.size() < kIndexLists)
    indexes_.push_back(layer.context.upload_indexes(table_of_block_, layer.stream));

  const std::size_t small = (layer.work.parameters().small_dimension() + 1) * kWordBytes;
  stages_ =
      layer.allocate({layer.large(shape.blocks),
                      shape.keyswitches ? shape.blocks * small : layer.large(shape.blocks),
                      layer.large(shape.functions * shape.blocks), shape.blocks * kWordBytes});
  layer.clear(stages_.back().data(), stages_.back().size());
  layer.linear_steps(stages_.back(), 1);
  const std::size_t table_bytes = std::min(tables.front().words().size_bytes(), workspace_.size());
  for (std::size_t i = 1; i < shape.tables; ++i) {
    layer.wait();
    layer.upload(workspace_.data(), table_bytes);
  }
  layer.wait(shape.waits - static_cast<int>(shape.tables - 1));
}

void Lookup::apply(Blocks& blocks, std::size_t count) {
  // The copies stand for the layer's linear steps between two bootstraps.
  Blocks input = layer_.view(stages_[0].data(), count);
  layer_.copy(blocks, 0, input, 0, count);
  Blocks small{layer_.view_small(stages_[1].data(), count), input.messages};
  layer_.context.keyswitch(layer_.work.key(), input.view, small.view, layer_.stream);
  Blocks output = layer_.view(stages_[2].data(), count);
  bootstrap(small, output);
  layer_.copy(output, 0, blocks, 0, count);
}

void Lookup::bootstrap(const Blocks& small, Blocks& result) {
  const std::size_t count = small.messages.size();
  const DeviceIndexes tables =
      layer_.context.borrow_indexes(indexes_.front().data(), count, tables_->count() - 1);
  layer_.context.bootstrap(layer_.work.key(), *tables_, small.view, result.view, layer_.stream,
                           {.table = &tables});
  for (std::size_t i = 0; i < count; ++i) {
    result.messages[i] =
        layer_.work.look_up(table_of_block_[i] % EncryptedWork::kTables, small.messages[i]);
  }
  layer_.bootstraps += count;
}

void Lookup::release() {
  tables_.reset();
  indexes_.clear();
  layer_.wait();
  workspace_ = {};
  layer_.wait();
  stages_.clear();
}

}  // namespace cistern::workloads
