#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <cistern/device.hpp>

#include "tuning/formats.hpp"

namespace cistern::tuning {

struct Option {
  const char* name;
  const char* value_name;
  std::string help;
  bool repeats = false;
};

// A command's arguments: its own options, and --device, --format and --help. Everything that is
// wrong with them is thrown as InvalidArgument, with the valid choices.
class CommandLine {
 public:
  CommandLine(const std::vector<std::string>& arguments, std::vector<Option> options);

  [[nodiscard]] bool wants_help() const { return wants_help_; }
  [[nodiscard]] const std::string& help() const { return help_; }

  [[nodiscard]] std::vector<std::string> all(const std::string& name) const;
  [[nodiscard]] std::optional<std::string> text(const std::string& name) const;
  [[nodiscard]] std::optional<std::uint64_t> number(const std::string& name, std::uint64_t least,
                                                    std::uint64_t most) const;
  [[nodiscard]] DeviceId device() const;
  [[nodiscard]] Format format() const;

 private:
  std::vector<std::pair<std::string, std::string>> values_;
  std::string help_;
  bool wants_help_ = false;
};

}  // namespace cistern::tuning
