#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace cistern::detail {

class FileDescriptor {
 public:
  // `flags` are those of open(2). A failure is kept in `error`.
  FileDescriptor(const std::filesystem::path& path, int flags);
  FileDescriptor(FileDescriptor&& other) noexcept
      : number_(std::exchange(other.number_, -1)), error_(other.error_) {}
  FileDescriptor& operator=(FileDescriptor&&) = delete;
  ~FileDescriptor();

  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] std::error_code error() const { return error_; }
  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] std::error_code write(std::string_view bytes) const;

 private:
  int number_;
  std::error_code error_;
};

[[nodiscard]] bool is_disk_full(std::error_code error);

// Refuses a file that cannot be read, or is longer than `limit`, with InvalidArgument.
[[nodiscard]] std::string read_file(const std::filesystem::path& path, std::size_t limit);

// Takes a byte order mark off text, and converts it if that says UTF-16.
[[nodiscard]] std::string as_utf8(std::string text);

// A file that appears whole or not at all. Until `commit`, one that exists stays as it was.
class OutputFile {
 public:
  // Refuses a path that cannot be written, so that this is known before any long work.
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void commit(std::string_view contents);

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;  // empty for a device or a pipe, which is written directly
};

}  // namespace cistern::detail
