#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace cistern {

namespace detail {
struct Access;
struct PolicyRules;
}  // namespace detail

/// How a pool rounds requests into buckets, warms them and caches them. See docs/pool.md.
class Policy {
 public:
  /// Reads a policy such as "pow2", "tiers:16K*256,1M*128" or "driver+keep=5%".
  static Policy parse(std::string_view text);
  /// The policy in the environment variable CISTERN_POOL, or "auto" if that is unset or empty.
  static Policy from_environment();

  /// The text that the policy was read from.
  [[nodiscard]] const std::string& name() const;
  /// The size that a request of `bytes` is rounded to. `auto` may serve it with a larger block.
  [[nodiscard]] std::size_t bucket_for(std::size_t bytes) const;

 private:
  friend struct detail::Access;
  explicit Policy(std::shared_ptr<const detail::PolicyRules> state) : state_(std::move(state)) {}
  std::shared_ptr<const detail::PolicyRules> state_;
};

}  // namespace cistern
