// Races show only at full size, and when blocks of several kernels share the card.

#include <cstring>
#include <latch>
#include <thread>

#include "backend/context/operand_checks.hpp"
#include "backend/memory/device_stream.hpp"
#include "backend/support/access.hpp"
#include "backend/support/bytes.hpp"
#include "backend/support/parallel.hpp"
#include "tests/kernels/kernel_suite.hpp"
#include "tests/support/cuda.hpp"
#include "tests/support/gate.hpp"

namespace cistern::test {
namespace {

class ManyStreams : public KernelSuite {
 protected:
  // The other tests pin the bits of such a lone call.
  void bootstrap_alone(std::size_t count) {
    const Words values = random_messages(modulus());
    Words messages = random_messages(count);
    const Ciphertexts small = keys->encrypt_small(messages, random);
    alone = bootstrap({parameters(), values}, small);
    for (std::uint64_t& message : messages) message = values[message];
    ASSERT_EQ(keys->client.decrypt(*alone), messages);
    shared_input = context->upload(small, *stream);
    shared_table = context->upload(LookupTable(parameters(), values), *stream);
    stream->synchronize();
  }

  // A bootstrap of some of those ciphertexts.
  struct Call {
    Call(ManyStreams& test, std::size_t count, Random& random, Stream& stream)
        : suite(test),
          picks(random_words(count, random, test.alone->count())),
          from(test.context->upload_indexes(picks, stream)),
          output(test.context->allocate(test.alone->dimension(), count, stream)) {
      detail::device_stream(stream).fill(output.data(), 0, count * (*test.alone)[0].size_bytes());
    }

    void run(Stream& stream) {
      suite.context->bootstrap(*suite.key, *suite.shared_table, *suite.shared_input, output, stream,
                               {.input = &from});
    }
    void check(Stream& stream) const {
      const Ciphertexts found = suite.context->download(output, stream);
      for (std::size_t i = 0; i < picks.size(); ++i) {
        ASSERT_EQ(
            std::memcmp(found[i].data(), (*suite.alone)[picks[i]].data(), found[i].size_bytes()), 0)
            << i << " of " << picks.size();
      }
    }

    ManyStreams& suite;
    Words picks;
    DeviceIndexes from;
    DeviceCiphertexts output;
  };

  // Now and then the stream stalls before the call, captures it, or dies while it runs.
  void call_with_mishaps(std::size_t count, std::size_t turn, Random& own_random, Stream& own) {
    Owner<cudaStream_t> mortal = callers_stream();
    Call call(*this, count, own_random, own);
    auto* const handle = detail::native(own.native_handle());
    if (turn % 16 == 0) {
      const auto stall = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(2)); };
      must(cudaLaunchHostFunc(handle, stall, nullptr));
    }
    if (turn % 16 == 1) {
      const auto graph = instantiate(capture(
          handle, [&] { call.run(own); }, cudaStreamCaptureModeThreadLocal));
      must(cudaGraphLaunch(graph.get(), handle));
      own.synchronize();
    } else if (turn % 16 == 2) {
      own.synchronize();
      Stream adopted = context->pool().adopt(NativeStream{mortal.get()});
      call.run(adopted);
      const auto done = detail::device_stream(own).device->create_event();
      done->record(mortal.get());
      done->hold_up(handle);
    } else {
      call.run(own);
    }
    mortal.reset();
    call.check(own);
  }

  void expect_the_bits_of_one_stream(int streams, std::size_t bootstraps, const Words& batches) {
    bootstrap_alone(batches.back());
    const BootstrapStatistics before = context->bootstrap_statistics();
    std::latch ready(streams);
    const auto work = [&](std::size_t seed) {
      Random own_random(seed);
      Stream own = context->create_stream();
      ready.arrive_and_wait();
      for (std::size_t done = 0, turn = seed; done * streams < bootstraps; ++turn) {
        const std::size_t count = batches[own_random() % batches.size()];
        call_with_mishaps(count, turn, own_random, own);
        done += count;
      }
    };
    detail::parallel_for(streams, work, streams);
    const BootstrapStatistics after = context->bootstrap_statistics();
    EXPECT_GE(after.ciphertexts - before.ciphertexts, bootstraps);
    std::cout << after.calls - before.calls << " calls, of which "
              << after.merged_calls - before.merged_calls << " merged\n";
  }

  // Only Hopper's own multi-bit kernels merge.
  [[nodiscard]] bool merges() const {
    const auto names = detail::Access::state(*context).variants(detail::Access::state(*key).shape);
    return std::ranges::count(names, "multi_bit_quad") > 0;
  }

  const Words sizes{1, 2, 3, 8, 13, 32, 33, 50, 64, 128, 200, 390, 600};
  std::optional<Ciphertexts> alone;
  std::optional<DeviceCiphertexts> shared_input;
  std::optional<DeviceTables> shared_table;
};
const std::array kTunedOnGpu{SetOnDevice{Where::kGpu, "classic_2_2", true},
                             SetOnDevice{Where::kGpu, "multibit4_2_2", true}};
CISTERN_TEST_SETS(Gpu, ManyStreams, kTunedOnGpu);

TEST_P(ManyStreams, GiveTheBitsOfOne) {
  if (small_run()) GTEST_SKIP() << "too slow under a sanitizer";
  expect_the_bits_of_one_stream(16, 40'000, sizes);
}

TEST_P(ManyStreams, NeedAtMostHalfAGibibyteOfScratchEach) {
  for (const std::size_t batch : awkward_batches()) {
    Context fresh(device(), Policy::parse("driver"));
    Stream own = fresh.create_stream();
    const DeviceTables table =
        context->upload(LookupTable(parameters(), random_messages(modulus())), *stream);
    const DeviceCiphertexts input = junk(parameters().small_dimension(), batch);
    DeviceCiphertexts output = junk(parameters().large_dimension(), batch);
    stream->synchronize();
    fresh.bootstrap(*key, table, input, output, own);
    own.synchronize();
    EXPECT_LE(fresh.pool().statistics().peak_requested_bytes, 512 * detail::kMiB) << batch;
  }
}

class FewStreams : public ManyStreams {};
const std::array kReducedOnGpu{SetOnDevice{Where::kGpu, "classic_2_2", false},
                               SetOnDevice{Where::kGpu, "multibit4_2_2", false}};
CISTERN_TEST_SETS(Gpu, FewStreams, kReducedOnGpu);

TEST_P(FewStreams, GiveTheBitsOfOneWithEachVariant) {
  for_each_bootstrap([&] { expect_the_bits_of_one_stream(3, 12, {1, 2, 5}); });
}

TEST_P(FewStreams, MergeAndAreNotHeldUpByOneThatIsStalled) {
  if (small_run()) GTEST_SKIP() << "a sanitizer makes a launch wait for its stream";
  bootstrap_alone(8);
  Stream other = context->create_stream();
  Call stalled(*this, 400, random, other);
  Call running(*this, 6, random, *stream);
  Gate gate(other);
  stalled.run(other);

  const BootstrapStatistics before = context->bootstrap_statistics();
  running.run(*stream);
  running.check(*stream);
  const BootstrapStatistics after = context->bootstrap_statistics();
  EXPECT_EQ(after.merged_calls - before.merged_calls, merges() ? 1 : 0);
  EXPECT_GE(after.batches - before.batches, 1);
  gate.open();
  stalled.check(other);
}

class AMillion : public ManyStreams {};
CISTERN_TEST_SETS(GpuLong, AMillion, kTunedOnGpu);

TEST_P(AMillion, BootstrapsOnManyStreamsGiveTheBitsOfOne) {
  const BootstrapStatistics before = context->bootstrap_statistics();
  expect_the_bits_of_one_stream(64, 1'100'000, {sizes.begin(), sizes.end() - 2});
  const BootstrapStatistics after = context->bootstrap_statistics();
  if (merges()) {
    EXPECT_GT(after.merged_calls - before.merged_calls, (after.calls - before.calls) / 10 * 9);
  }
}

}  // namespace
}  // namespace cistern::test
