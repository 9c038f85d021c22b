#include <cistern/policy.hpp>

#include <algorithm>
#include <cstdlib>
#include <span>

#include "backend/device/device.hpp"
#include "backend/memory/policy_rules.hpp"
#include "backend/support/access.hpp"
#include "backend/support/bytes.hpp"
#include "backend/support/text.hpp"

namespace cistern {
namespace detail {
namespace {

constexpr std::size_t kMostClassesPerOctave = 1024;
constexpr std::size_t kMostTiers = 4096;
constexpr std::size_t kMostWarmUpBlocks = 1'000'000;
constexpr std::string_view kTiered = "16K*256,1M*128,24M*24,72M*16";

std::string choices(std::span<const PolicyForm> forms) {
  std::vector<std::string> names;
  for (const PolicyForm& form : forms) names.emplace_back(form.name);
  return join(names);
}

Geometric read_geometric(std::string_view text) {
  const auto classes = read_whole_number(trim(text));
  require(classes && *classes >= 1 && *classes <= kMostClassesPerOctave, "geometric:N takes 1 to ",
          kMostClassesPerOctave, " classes, not ", quote(text));
  return {*classes};
}

WarmUpBlocks read_tier(std::string_view text) {
  const std::size_t star = text.find('*');
  WarmUpBlocks tier{parse_size(text.substr(0, star)), 0};
  require(tier.bytes > 0, "bad size ", quote(text), ": a tier holds at least 1 byte");
  if (star != std::string_view::npos) {
    const auto count = read_whole_number(trim(text.substr(star + 1)));
    require(count && *count <= kMostWarmUpBlocks, "bad count in ", quote(text), ": give 0 to ",
            kMostWarmUpBlocks, " blocks, as in 16K*256");
    tier.count = *count;
  }
  return tier;
}

void read_tiers(std::string_view text, PolicyRules& rules) {
  const auto pieces = split(text, ',');
  require(pieces.size() <= kMostTiers, "there are ", pieces.size(), " tiers; the limit is ",
          kMostTiers);
  std::vector<WarmUpBlocks> tiers(pieces.size());
  std::transform(pieces.begin(), pieces.end(), tiers.begin(), read_tier);
  std::sort(tiers.begin(), tiers.end(), [](auto& a, auto& b) { return a.bytes < b.bytes; });

  std::vector<std::size_t> sizes;
  std::size_t blocks = 0;
  for (const WarmUpBlocks& tier : tiers) {
    require(sizes.empty() || sizes.back() != tier.bytes, "the tier of ", format_size(tier.bytes),
            " is listed twice");
    sizes.push_back(tier.bytes);
    blocks += tier.count;
    if (tier.count > 0) rules.warm_up.push_back(tier);
  }
  require(blocks <= kMostWarmUpBlocks, "the warm-up has ", blocks, " blocks; the limit is ",
          kMostWarmUpBlocks);
  rules.classes = Tiers{std::move(sizes)};
}

// Takes `prefix` off the front of `text`, if it is there.
bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

void read_base(std::string_view text, PolicyRules& rules) {
  if (text == "sync" || text == "driver") {
    rules.cached = false;
    rules.synchronous = text == "sync";
  } else if (text == "exact" || text == "auto") {
    rules.classes = MultipleOf{kAlignment};
  } else if (text == "pow2") {
    rules.classes = Geometric{1};
  } else if (text == "tiered") {
    read_tiers(kTiered, rules);
  } else if (consume(text, "geometric:")) {
    rules.classes = read_geometric(text);
  } else if (consume(text, "tiers:")) {
    read_tiers(text, rules);
  } else {
    throw InvalidArgument("unknown name; valid policies: " + choices(kPolicyForms));
  }
}

void read_keep(std::string_view text, PolicyRules& rules) {
  require(!rules.synchronous, "sync has no driver pool, so +keep does not apply; use driver");
  rules.keep_share.reset();
  if (!text.ends_with('%')) {
    rules.keep_bytes = parse_size(text);
    return;
  }
  const auto percent = read_decimal(trim(text.substr(0, text.size() - 1)));
  require(percent && *percent <= 100, "+keep takes 0% to 100% or a size, not ", quote(text));
  rules.keep_share = *percent / 100;
}

void read_setting(std::string_view text, PolicyRules& rules) {
  if (text == "uncached") {
    rules.cached = false;
  } else if (consume(text, "keep=")) {
    read_keep(text, rules);
  } else {
    throw InvalidArgument(
        concat("unknown setting ", quote(text), "; valid settings: ", choices(kSettingForms)));
  }
}

}  // namespace
}  // namespace detail

Policy Policy::parse(std::string_view text) {
  auto rules = std::make_shared<detail::PolicyRules>();
  rules->name = detail::trim(text);
  try {
    const auto parts = detail::split(text, '+');
    detail::read_base(parts[0], *rules);
    for (std::size_t i = 1; i < parts.size(); ++i) detail::read_setting(parts[i], *rules);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(detail::concat("policy ", detail::quote(text), ": ", error.what()));
  }
  return Policy(std::move(rules));
}

Policy Policy::from_environment() {
  const char* const text = std::getenv("CISTERN_POOL");
  if (text == nullptr || detail::trim(text).empty()) return parse("auto");
  try {
    return parse(text);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(detail::concat("CISTERN_POOL: ", error.what()));
  }
}

const std::string& Policy::name() const { return detail::Access::state(*this).name; }

std::size_t Policy::bucket_for(std::size_t bytes) const {
  return detail::bucket_for(detail::Access::state(*this).classes, bytes);
}

}  // namespace cistern
