#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "backend/support/files.hpp"
#include "backend/support/text.hpp"
#include "tuning/commands.hpp"

namespace cistern::test {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

inline Outcome run(const tuning::Arguments& arguments, bool terminal = false) {
  std::ostringstream out;
  std::ostringstream err;
  const int status = tuning::run_program(arguments, {out, err, terminal});
  return {status, out.str(), err.str()};
}

inline tuning::Arguments words(const std::string& line) {
  const auto pieces = detail::split(line, ' ');
  return {pieces.begin(), pieces.end()};
}

// The working directory is a new, empty folder for as long as this lives.
class WorkingFolder {
 public:
  WorkingFolder() {
    if (mkdtemp(path_.data()) == nullptr) throw Error("cannot make a temporary folder");
    std::filesystem::current_path(path_);
  }
  WorkingFolder(const WorkingFolder&) = delete;
  WorkingFolder& operator=(const WorkingFolder&) = delete;
  ~WorkingFolder() {
    std::error_code ignored;
    std::filesystem::current_path(before_, ignored);
    std::filesystem::remove_all(path_, ignored);
  }

  static void write(const std::string& name, const std::string& text) {
    std::ofstream(name) << text;
  }
  static std::string read(const std::string& name) { return detail::read_file(name, SIZE_MAX); }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
  std::string path_ = std::filesystem::temp_directory_path() / "cistern-XXXXXX";
};

}  // namespace cistern::test
