#include "backend/files/byte_source.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "backend/support/bytes.hpp"
#include "backend/support/text.hpp"

namespace cistern::detail {
namespace {

constexpr std::size_t kLongestPipe = 4 * kGiB;
constexpr std::size_t kPipePiece = 64 * kKiB;

template <class Call>
std::size_t bytes_read_by(const Call& call) {
  while (true) {
    const ssize_t count = call();
    if (count >= 0) return count;
    const int error = errno;
    require(error == EINTR, "cannot read the file: ", std::generic_category().message(error));
  }
}

}  // namespace

ByteSource::ByteSource(const std::filesystem::path& path) {
  FileDescriptor file(path, O_RDONLY);
  require(file.is_open(), "cannot read the file: ", file.error().message());
  struct stat status {};
  if (fstat(file.number(), &status) == 0 && S_ISREG(status.st_mode)) {
    size_ = status.st_size;
    file_.emplace(std::move(file));
  } else {
    pipe_.emplace(std::move(file));
  }
}

void ByteSource::read_more_of_pipe() {
  require(size_ < kLongestPipe, "a pipe may bring at most ", format_size(kLongestPipe));
  piped_.resize(size_ + kPipePiece);
  const std::size_t count =
      bytes_read_by([&] { return ::read(pipe_->number(), &piped_[size_], kPipePiece); });
  size_ += count;
  memory_ = std::span(piped_).first(size_);
  if (count == 0) pipe_.reset();
}

bool ByteSource::holds(std::uint64_t count) {
  while (pipe_ && size_ < count) read_more_of_pipe();
  return count <= size_;
}

std::uint64_t ByteSource::size() {
  while (pipe_) read_more_of_pipe();
  return size_;
}

void ByteSource::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  if (!file_) {
    std::ranges::copy(memory_.subspan(offset, bytes.size()), bytes.begin());
    return;
  }
  while (!bytes.empty()) {
    const std::size_t count = bytes_read_by([&] {
      return pread(file_->number(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    });
    require(count > 0, "the file was cut short while it was being read");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

}  // namespace cistern::detail
