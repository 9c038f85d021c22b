#include "bindings/tfhe_rs/start_up.hpp"

#include <cuda_runtime_api.h>

#include <set>

#include <cistern/version.h>
#include <cistern/policy.hpp>

#include "backend/device/card.hpp"
#include "backend/engine/engine.hpp"
#include "backend/engine/hardware_queues.hpp"
#include "backend/support/quietly.hpp"
#include "bindings/tfhe_rs/boundary.hpp"

// The splice defines this text, such as "1.7". Its address is null where TFHE-rs is not linked.
extern "C" [[gnu::weak]] const char tfhe_rs_release[];

namespace cistern::detail::tfhe_rs {
namespace {

constexpr int kOldestMajorArchitecture = 8;

struct Cards {
  std::set<std::string> names;
  bool too_old = false;
  std::string advice;
};

// It makes no context on any GPU. If CUDA fails, the program's own first call reports that.
Cards survey_cards(BootstrapArithmetic arithmetic) {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) count = 0;
  Cards cards;
  for (int gpu = 0; gpu < count; ++gpu) {
    cudaDeviceProp card{};
    if (cudaGetDeviceProperties(&card, gpu) != cudaSuccess) continue;
    cards.names.emplace(card.name);
    if (cards.advice.empty()) {
      cards.advice = arithmetic_advice({.id = DeviceId::gpu(gpu),
                                        .name = card.name,
                                        .processors = card.multiProcessorCount,
                                        .compute_capability = 10 * card.major + card.minor},
                                       arithmetic);
    }
    cards.too_old |= card.major < kOldestMajorArchitecture;
  }
  return cards;
}

std::string describe(const Cards& cards, const LeftParts& left, BootstrapArithmetic arithmetic) {
  std::string text = concat(
      "cistern " CISTERN_VERSION_STRING ": ",
      tfhe_rs_release != nullptr ? concat("TFHE-rs ", tfhe_rs_release) : "TFHE-rs not linked", ", ",
      cards.names.empty() ? "no GPU" : join({cards.names.begin(), cards.names.end()}, " and "));
  if (cards.too_old) text += " (Cistern needs sm_80 or newer)";
  if (!named_card().empty()) text += ", as " + quote(named_card());
  if (!left.has(Part::kBootstrap)) {
    if (!cards.advice.empty()) text += " (" + cards.advice + ")";
    if (arithmetic == BootstrapArithmetic::kInteger) text += ", integer arithmetic";
  }
  if (!left.has(Part::kPool)) text += ", policy " + quote(Policy::from_environment().name());
  if (!left.to_string().empty()) text += ", left to TFHE-rs: " + left.to_string();
  return text;
}

// Before main, since only then is it safe to change the environment, and CUDA has not read it yet.
// A bad CISTERN_LEAVE is reported by the first call.
[[gnu::constructor]] void prepare_for_many_streams() {
  quietly([] {
    if (!LeftParts::parse(environment_variable("CISTERN_LEAVE")).has(Part::kBootstrap))
      ask_for_all_hardware_queues();
  });
}

}  // namespace

LeftParts start_up() noexcept {
  return or_abort([] {
    LeftParts left = LeftParts::parse(environment_variable("CISTERN_LEAVE"));
    require(tfhe_rs_release != nullptr || left.to_string().empty(),
            "CISTERN_LEAVE is set, but TFHE-rs's own code is not linked; cistern-link links both");
    const BootstrapArithmetic arithmetic = arithmetic_from_environment();
    const Cards cards = survey_cards(arithmetic);
    // TFHE-rs runs on older cards, so a program must not stop there because we are linked.
    if (cards.too_old && tfhe_rs_release != nullptr) left = LeftParts::parse("all");

    const std::string_view summary = environment_variable("CISTERN_SUMMARY");
    if (!summary.empty() && summary != "0")
      print_summary_at_exit(describe(cards, left, arithmetic));
    return left;
  });
}

}  // namespace cistern::detail::tfhe_rs
