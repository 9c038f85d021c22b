#pragma once

#include <cstdint>
#include <optional>

// Annotations in the NVTX domain "cistern". Without a profiler each costs one untaken branch.
namespace cistern::detail {

// A range on this thread's timeline, for as long as the object lives.
class ProfileRange {
 public:
  explicit ProfileRange(const char* name, std::optional<std::uint64_t> payload = std::nullopt);
  ProfileRange(const ProfileRange&) = delete;
  ProfileRange& operator=(const ProfileRange&) = delete;
  ~ProfileRange();
};

void profile_mark(const char* name, std::uint64_t payload);
void profile_name_this_thread(const char* name);

}  // namespace cistern::detail
