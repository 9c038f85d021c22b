#pragma once

// Scratch memory that need not be in one block. It comes in pieces of one size, which the default
// policy caches, so those of any call fit any other. One large block would cost a trip to the
// driver each time, and a call that needs a little more than the last could not reuse its pending
// block.

#include <algorithm>
#include <array>

#include <cistern/stream.hpp>

#include "backend/support/bytes.hpp"
#include "backend/support/compiler.hpp"

namespace cistern::detail {

// What a kernel sees of it: numbered pages.
struct ScratchPages {
  static constexpr std::size_t kPageBytes = 64 * kKiB;
  static constexpr std::uint32_t kPagesInPiece = 256;
  static constexpr std::uint32_t kMostPieces = 17;
  static constexpr std::uint32_t kMostPages = kMostPieces * kPagesInPiece;

  std::byte* pieces[kMostPieces];

  template <class Value>
  [[nodiscard]] CISTERN_SHARED Value* at(std::uint32_t page) const {
    return reinterpret_cast<Value*>(pieces[page / kPagesInPiece] +
                                    page % kPagesInPiece * kPageBytes);
  }
};

class PagedScratch {
 public:
  // Less than one piece is not rounded up.
  [[nodiscard]] static std::size_t bytes_for(std::uint32_t pages) {
    return pieces_for(pages) * piece_bytes(pages);
  }

  PagedScratch(Stream& stream, std::uint32_t pages)
      : stream_(stream), piece_bytes_(piece_bytes(pages)) {}

  // Pieces are taken as they are needed, so that the GPU works while the host gets the later ones.
  [[nodiscard]] const ScratchPages& first(std::uint32_t pages) {
    for (; taken_ < pieces_for(pages); ++taken_) {
      buffers_.at(taken_) = stream_.allocate(piece_bytes_);
      pages_.pieces[taken_] = static_cast<std::byte*>(buffers_[taken_].data());
    }
    return pages_;
  }

 private:
  static std::uint32_t pieces_for(std::uint32_t pages) {
    return divide_up(pages, ScratchPages::kPagesInPiece);
  }
  static std::size_t piece_bytes(std::uint32_t pages) {
    return std::min(pages, ScratchPages::kPagesInPiece) * ScratchPages::kPageBytes;
  }

  Stream& stream_;
  std::size_t piece_bytes_;
  std::uint32_t taken_ = 0;
  std::array<Buffer, ScratchPages::kMostPieces> buffers_;
  ScratchPages pages_{};
};

}  // namespace cistern::detail
