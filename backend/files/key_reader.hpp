#pragma once

#include <optional>
#include <string>

#include <cistern/parameters.hpp>

#include "backend/files/field_reader.hpp"

namespace cistern::detail {

// A key's rows without their masks.
struct SeededRows {
  WordRange bodies;
  MaskSeed seed;
};

// Where the parts of a CompressedServerKey lie in its file.
struct KeyOutline {
  Parameters parameters;
  SeededRows keyswitch;
  SeededRows bootstrap;
  std::string label;  // TFHE-rs's `Tag`, which results inherit
};

// Checks the whole file's structure, and reads none of its arrays. The key must have the shape of
// `expected`, or without that of a built-in set.
KeyOutline read_key_outline(ByteSource& source, const std::optional<Parameters>& expected);

ServerKey expand_key(const ByteSource& source, const KeyOutline& outline);

}  // namespace cistern::detail
