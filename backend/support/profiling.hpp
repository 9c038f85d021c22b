#pragma once

#include <cstdint>
#include <optional>
#include <string>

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

// A graph over time. Older NVTX headers have no counters; there each sample is a mark.
class ProfileCounter {
 public:
  explicit ProfileCounter(std::string name);
  void sample(std::uint64_t value) const;

 private:
  std::string name_;
  std::uint64_t id_ = 0;
};

void profile_mark(const char* name, std::uint64_t payload);
void profile_name_this_thread(const char* name);

}  // namespace cistern::detail
