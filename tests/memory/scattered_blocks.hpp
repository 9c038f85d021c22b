#pragma once

#include <vector>

#include <cistern/stream.hpp>

#include "backend/support/bytes.hpp"
#include "tests/support/devices.hpp"

namespace cistern::test {

// Takes `total` bytes in small blocks, and frees all but a few. Those that are left keep the driver
// from releasing any of it.
inline std::vector<Buffer> every_16th_block(Stream& stream, std::size_t total) {
  std::vector<Buffer> all(total / detail::kMiB);
  for (Buffer& block : all) block = stream.allocate(detail::kMiB);
  std::vector<Buffer> kept;
  for (std::size_t i = 0; i < all.size(); i += 16) kept.push_back(std::move(all[i]));
  return kept;
}

// Returns a small block, which lies just after 120 MiB that are free again.
inline Buffer block_after_a_gap(Stream& stream) {
  const Buffer gap = stream.allocate(120 * detail::kMiB);
  return stream.allocate(9 * detail::kMiB);
}

// Adds blocks of one size until the pool has no room, and returns what it then says.
inline std::string allocate_until_refused(Stream& stream, std::size_t bytes,
                                          std::vector<Buffer>& blocks) {
  return refusal<OutOfMemory>([&] {
    while (true) blocks.push_back(stream.allocate(bytes));
  });
}

}  // namespace cistern::test
