// Times 64-bit transfers through a Server, one in each call, from many threads. The host device
// takes 8 bits and toy keys. Every result is decrypted, off the clock.

#include <algorithm>
#include <optional>

#include "backend/support/parallel.hpp"
#include "backend/support/text.hpp"
#include "benchmarks/harness.hpp"
#include "workloads/files/service_client.hpp"
#include "workloads/integer_work.hpp"
#include "workloads/stopwatch.hpp"

namespace cistern::benchmarks {
namespace {

using workloads::ClearValue;
using workloads::ServiceClient;
using Balances = std::vector<ClearValue>;
// Decrypts what a call gave.
using Outcome = std::function<Balances()>;

struct Service {
  Service(const Parameters& parameters, bool whole, DeviceId device)
      : client(parameters, whole ? workloads::service_sets(parameters) : workloads::ServiceSets{}),
        file(client.server_key(), parameters),
        server(file, {.devices = {device}}) {
    server.warm_up();
  }

  ServiceClient client;
  ServerKeyFile file;
  Server server;
};

// Only the latest is kept, and never destroyed: it would outlive CUDA's shutdown.
const Service& service_for(const std::string& set, bool whole, DeviceId device) {
  static auto& latest = *new std::optional<Service>;
  static std::pair<std::string, bool> made_for;
  if (!latest || made_for != std::pair(set, whole))
    latest.emplace(device.is_host() ? detail::toy_parameters(set) : Parameters::named(set), whole,
                   device);
  made_for = {set, whole};
  return *latest;
}

// One thread's transfer, with random numbers.
template <class Value>
class Transfer {
 public:
  Transfer(const Service& service, workloads::Random& random) : service_(service) {
    for (ClearValue& value : clear_) value.bits = random() & kLargest;
    for (const ClearValue& value : clear_)
      values_.push_back(service.server.upload(service.client.encrypt(value)).get<Value>(0));
  }

  // The steps of workloads::transfer_problem.
  [[nodiscard]] std::function<Outcome()> by_operators() const {
    return [this] {
      const Value moved = select(values_[0] >= values_[2], values_[2], 0);
      const Values done = service_.server.submit(values_[0] - moved, values_[1] + moved).get();
      return Outcome([this, done] {
        return Balances{service_.client.decrypt(service_.server.download(done.get(0))),
                        service_.client.decrypt(service_.server.download(done.get(1)))};
      });
    };
  }

  // The same without a server, to compare with.
  [[nodiscard]] std::function<Outcome()> by_plan(DeviceId device) const {
    const auto context = std::make_shared<Context>(device);
    const auto stream = std::make_shared<Stream>(context->create_stream());
    const auto inputs = std::make_shared<std::vector<DeviceCiphertexts>>();
    for (const ClearValue& value : clear_)
      inputs->push_back(context->upload(service_.client.encrypt(value), *stream));
    const IntegerPlan plan(workloads::transfer_problem(Value::static_type().bits()).expression);
    return [=, this, key = context->upload(service_.file.expand())] {
      const auto done = std::make_shared<std::vector<DeviceCiphertexts>>(
          plan.run(*context, key, workloads::addresses(*inputs), *stream));
      stream->synchronize();
      return Outcome([=, this] {
        return Balances{service_.client.decrypt(context->download(done->front(), *stream)),
                        service_.client.decrypt(context->download(done->back(), *stream))};
      });
    };
  }

  // What examples/10_token.cpp does, from bytes to bytes.
  [[nodiscard]] std::function<Outcome()> whole() const {
    const Server& server = service_.server;
    const ServiceClient& client = service_.client;
    return [&server, &client, list = client.compact_list({clear_[2]}),
            rows = std::array{server.compress({values_[0]}), server.compress({values_[1]})}] {
      const auto amount = server.expand(list).template get<Value>(0);
      const auto from = server.decompress(rows[0]).template get<Value>(0);
      const auto to = server.decompress(rows[1]).template get<Value>(0);
      const auto moved = select(from >= amount && !overflowing_add(to, amount).overflow, amount, 0);
      const Values done = server.submit(from - moved, to + moved).get();
      return Outcome(
          [&client, files = std::array{server.compress({done.get(0)}),
                                       server.compress({done.get(1)}), server.squash(done)}] {
            const Balances stored{client.decrypt_compressed(files[0]).at(0),
                                  client.decrypt_compressed(files[1]).at(0)};
            return client.decrypt_squashed(files[2]) == stored ? stored : Balances{};
          });
    };
  }

  void check(const Balances& found, bool guards_overflow) const {
    const std::uint64_t from = clear_[0].bits, to = clear_[1].bits, amount = clear_[2].bits;
    const bool moves = from >= amount && (!guards_overflow || amount <= kLargest - to);
    const Balances expected{{Value::static_type(), from - (moves ? amount : 0)},
                            {Value::static_type(), (to + (moves ? amount : 0)) & kLargest}};
    if (found != expected) throw workloads::WrongResult("a transfer gave wrong balances");
  }

 private:
  static constexpr std::uint64_t kLargest = std::same_as<Value, Uint64> ? UINT64_MAX : UINT8_MAX;

  const Service& service_;
  Balances clear_ = Balances(3, {Value::static_type(), 0});  // from, to and amount
  std::vector<Value> values_;
};

template <class Value>
void measure(benchmark::State& state, const std::string& way, const std::string& set,
             std::size_t threads, DeviceId device) {
  const bool whole = way == "whole";
  const Service& service = service_for(set, whole, device);
  workloads::Random random(1);
  std::vector<Transfer<Value>> transfers;
  while (transfers.size() < threads) transfers.emplace_back(service, random);
  std::vector<std::function<Outcome()>> calls;
  for (const auto& transfer : transfers) {
    calls.push_back(whole           ? transfer.whole()
                    : way == "plan" ? transfer.by_plan(device)
                                    : transfer.by_operators());
  }

  // Enough calls that starting and stopping the threads hardly counts.
  const std::size_t each = device.is_host() ? 1 : whole ? 4 : 12;
  std::vector<double> latencies;
  const auto run_round = [&] {
    std::vector<Outcome> outcomes(threads * each);
    latencies.resize(outcomes.size());
    const auto run_thread = [&](std::size_t thread) {
      for (std::size_t i = thread * each; i < (thread + 1) * each; ++i) {
        const workloads::Stopwatch call;
        outcomes[i] = calls[thread]();
        latencies[i] = call.seconds();
      }
    };
    const workloads::Stopwatch round;
    detail::parallel_for(threads, run_thread, static_cast<int>(threads));
    const double seconds = round.seconds();
    detail::parallel_for(outcomes.size(),
                         [&](std::size_t i) { transfers[i / each].check(outcomes[i](), whole); });
    return seconds;
  };

  if (!device.is_host()) run_round();
  const ServerStatistics before = service.server.statistics();
  for ([[maybe_unused]] auto iteration : state) state.SetIterationTime(run_round());
  const ServerStatistics after = service.server.statistics();
  state.SetItemsProcessed(state.iterations() * threads * each);
  std::ranges::sort(latencies);
  state.counters["median_ms"] = 1e3 * latencies[latencies.size() / 2];
  state.counters["slowest_ms"] = 1e3 * latencies.back();
  // Also without a server, since the CSV format needs the same counters in every row.
  state.counters["calls_in_a_batch"] =
      after.batches == before.batches ? 1
                                      : static_cast<double>(after.calls - before.calls) /
                                            static_cast<double>(after.batches - before.batches);
}

}  // namespace

void register_benchmarks(const Setup& setup) {
  const DeviceId device = setup.device.id;
  const std::size_t many = device.is_host() ? 3 : 64;
  const std::vector<std::pair<std::string, std::size_t>> cases{
      {"plan", 1},      {"submit", 1}, {"submit", device.is_host() ? 2 : 16},
      {"submit", many}, {"whole", 1},  {"whole", many}};
  for (const std::string set : {"multibit4_2_2", "classic_2_2"}) {
    for (const auto& what : cases) {
      add(detail::concat("server/", set, "/", what.first, "/threads:", what.second),
          [=](benchmark::State& state) {
            (device.is_host() ? measure<Uint8> : measure<Uint64>)(state, what.first, set,
                                                                  what.second, device);
          })
          ->UseManualTime()
          ->Unit(benchmark::kMillisecond);
    }
  }
}

}  // namespace cistern::benchmarks
