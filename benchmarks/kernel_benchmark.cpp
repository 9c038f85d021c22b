#include "benchmarks/kernel_benchmark.hpp"

#include <memory>
#include <mutex>

#include "backend/kernels/kernels.hpp"
#include "backend/support/access.hpp"
#include "backend/support/text.hpp"
#include "workloads/encrypted_work.hpp"

namespace cistern::benchmarks {
namespace {

using workloads::EncryptedWork;
using workloads::Words;

constexpr std::int64_t kBatchOfEachThread = 8;

struct Case {
  DeviceId device;
  Operation operation;
  std::string set;
  std::string variant;  // empty: the library chooses
};

// Only the latest keys are kept: those of all the sets together take gigabytes.
std::shared_ptr<const EncryptedWork> work_for(const Case& what) {
  static std::mutex mutex;
  static auto& latest = *new std::shared_ptr<const EncryptedWork>;  // outlives CUDA's shutdown
  const Parameters parameters = Parameters::named(what.set);
  const std::scoped_lock lock(mutex);
  if (!latest || latest->parameters() != parameters) {
    latest.reset();
    latest = std::make_shared<const EncryptedWork>(parameters, what.device, 1);
  }
  return latest;
}

void measure(benchmark::State& state, const Case& what) {
  const auto work = work_for(what);
  const Parameters& parameters = work->parameters();
  const bool bootstrap = what.operation == Operation::kBootstrap;
  Context context(what.device);
  detail::Access::state(context).force(
      {bootstrap ? "" : what.variant, bootstrap ? what.variant : ""});
  Stream stream = context.create_stream("benchmark");

  const auto batch = static_cast<std::size_t>(state.range(0));
  workloads::Random random(state.thread_index());
  Words messages = workloads::random_words(batch, parameters.plaintext_modulus(), random);
  const DeviceCiphertexts input = context.upload(work->client().encrypt(messages), stream);
  const DeviceTables table = context.upload(work->tables().front(), stream);
  DeviceCiphertexts switched = context.allocate(parameters.small_dimension(), batch, stream);
  DeviceCiphertexts output = context.allocate(input.dimension(), bootstrap ? batch : 0, stream);
  const auto run = [&] {
    if (bootstrap) {
      context.bootstrap(work->key(), table, switched, output, stream);
    } else {
      context.keyswitch(work->key(), input, switched, stream);
    }
    stream.synchronize();
  };

  if (bootstrap) context.keyswitch(work->key(), input, switched, stream);
  run();
  for ([[maybe_unused]] auto iteration : state) run();
  state.SetItemsProcessed(state.iterations() * state.range(0));

  if (bootstrap) {
    for (std::uint64_t& message : messages) message = work->look_up(0, message);
  }
  work->check(context.download(bootstrap ? output : switched, stream), messages);
}

benchmark::internal::Benchmark* add_case(const Case& what) {
  const std::string name =
      detail::concat(what.operation == Operation::kBootstrap ? "bootstrap/" : "keyswitch/",
                     what.set, what.variant.empty() ? "" : "/", what.variant);
  return add(name, [what](benchmark::State& state) { measure(state, what); })
      ->ArgName("batch")
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

}  // namespace

void register_kernel_benchmarks(const Setup& setup, Operation operation) {
  const Context context(setup.device.id);
  const detail::Kernels& kernels = detail::Access::state(context);
  for (const std::string& set : Parameters::names()) {
    const Case chosen{setup.device.id, operation, set, ""};
    add_case(chosen)->ArgsProduct({setup.batches});
    add_case(chosen)->Arg(kBatchOfEachThread)->Threads(setup.device.id.is_host() ? 2 : 16);
    if (!setup.device.id.is_host()) add_case(chosen)->Arg(1)->Threads(32);
    if (!setup.each_variant) continue;

    const ParameterSpec spec = Parameters::named(set).spec();
    for (const std::string& variant :
         operation == Operation::kBootstrap
             ? kernels.variants(kernels.in_chosen_arithmetic(detail::bootstrap_shape(spec)))
             : kernels.variants(detail::keyswitch_shape(spec))) {
      add_case({setup.device.id, operation, set, variant})->ArgsProduct({setup.batches});
    }
  }
}

}  // namespace cistern::benchmarks
