#include <sys/mman.h>

#include <algorithm>
#include <memory>

#include "backend/files/key_reader.hpp"
#include "backend/scheme/random_stream.hpp"
#include "backend/support/parallel.hpp"
#include "backend/support/profiling.hpp"

namespace cistern::detail {
namespace {

constexpr std::size_t kWordBytes = sizeof(std::uint64_t);
constexpr std::size_t kPage = 4 * kKiB;
constexpr std::size_t kHugePage = 2 * kMiB;
constexpr std::size_t kTaskWords = kMiB / kWordBytes;

// Page faults on one thread would take longer than all the AES, so every core takes a share.
std::vector<std::uint64_t> zeroed_words(std::size_t count) {
  std::vector<std::uint64_t> words;
  words.reserve(count);
  void* start = words.data();
  std::size_t room = count * kWordBytes;
  if (std::align(kHugePage, kHugePage, start, room) != nullptr) {
    madvise(start, room / kHugePage * kHugePage, MADV_HUGEPAGE);  // only a hint
    parallel_for(room / kHugePage, [&](std::size_t piece) {
      auto* const bytes = static_cast<volatile char*>(start) + piece * kHugePage;
      for (std::size_t at = 0; at < kHugePage; at += kPage) bytes[at] = 0;
    });
  }
  words.resize(count);
  return words;
}

// Each row is its mask, from the generator, and then its body, from the file.
std::vector<std::uint64_t> expand_rows(const ByteSource& source, const SeededRows& seeded,
                                       std::size_t mask_words, std::size_t body_words) {
  const std::size_t rows = seeded.bodies.count / body_words;
  const std::size_t row_words = mask_words + body_words;
  const std::size_t task_rows = divide_up(kTaskWords, row_words);
  std::vector<std::uint64_t> key = zeroed_words(rows * row_words);
  const RandomStream generator(seeded.seed.key);
  parallel_for(divide_up(rows, task_rows), [&](std::size_t task) {
    const std::size_t first = task * task_rows;
    const std::size_t count = std::min(task_rows, rows - first);
    std::vector<std::uint64_t> bodies(count * body_words);
    source.read(seeded.bodies.offset + first * body_words * kWordBytes,
                std::as_writable_bytes(std::span(bodies)));
    RandomStream masks = generator.ahead(seeded.seed.start + first * mask_words * kWordBytes);
    for (std::size_t i = 0; i < count; ++i) {
      const auto row = std::span(key).subspan((first + i) * row_words, row_words);
      masks.fill(std::as_writable_bytes(row.first(mask_words)));
      std::copy_n(&bodies[i * body_words], body_words, &row[mask_words]);
    }
  });
  return key;
}

}  // namespace

ServerKey expand_key(const ByteSource& source, const KeyOutline& outline) {
  const ProfileRange range("key expansion");
  const Parameters& parameters = outline.parameters;
  return {parameters, expand_rows(source, outline.keyswitch, parameters.small_dimension(), 1),
          expand_rows(source, outline.bootstrap, parameters.large_dimension(),
                      parameters.spec().polynomial_size)};
}

}  // namespace cistern::detail
