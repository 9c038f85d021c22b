// Each call is one confidential transfer as fhevm makes it on TFHE-rs 1.7: a comparison, a
// selection, an addition and a subtraction, each of which loads its operands and stores its result.
// The sizes and the order follow tuning/trace/service_sample.csv.gz, and a test holds them to it.

#include <algorithm>
#include <deque>

#include "backend/memory/device_stream.hpp"
#include "backend/support/bytes.hpp"
#include "backend/support/text.hpp"
#include "workloads/radix_layer.hpp"
#include "workloads/stopwatch.hpp"
#include "workloads/workload.hpp"

namespace cistern::workloads {
namespace {

// Of fhevm's parameters for compression, in bytes.
constexpr std::size_t kCompressedValue = 1920;
constexpr std::size_t kPackedGlwe = 10'240;
constexpr std::size_t kExtractedBlock = 8200;
constexpr std::size_t kWord = sizeof(std::uint64_t);

enum Account : std::size_t { kSender, kReceiver, kAmount, kZero, kMoved, kEnough, kAccounts };

struct ServicePlan {
  std::uint64_t seed;
  std::size_t threads;
  std::size_t calls;
  std::size_t width;  // the blocks of a value
  Words messages;     // that each account starts with
  Ciphertexts encrypted;
};

// One thread's stored values. They stand for compressed ones on the host, so they are not in the
// pool. Each is kept under the small key, to be loaded, and under the large one, to be decrypted.
class Ledger {
 public:
  Ledger(RadixLayer& layer, const ServicePlan& plan)
      : layer_(layer),
        width_(plan.width),
        memory_(detail::device_stream(layer.stream)
                    .device->allocate(2 * layer.large(kAccounts * width_))),
        large_(layer.view(memory_.get(), kAccounts * width_)),
        small_(layer.view_small(large_.view.data() + layer.large(kAccounts * width_) / kWord,
                                kAccounts * width_)) {
    const Blocks opening{layer.context.upload(plan.encrypted, layer.stream), plan.messages};
    for (std::size_t account = 0; account < kAccounts; ++account) write(account, opening);
    layer.wait();
  }

  [[nodiscard]] Blocks read(std::size_t account, std::size_t blocks) const {
    const auto messages = std::span(large_.messages).subspan(account * width_, blocks);
    return {small_.slice(account * width_, blocks), {messages.begin(), messages.end()}};
  }

  // Its keyswitch stands for the one that packs.
  void write(std::size_t account, const Blocks& value) {
    DeviceCiphertexts small = small_.slice(account * width_, value.messages.size());
    layer_.context.keyswitch(layer_.work.key(), value.view, small, layer_.stream);
    layer_.copy(value, 0, large_, account * width_, value.messages.size());
  }

  void check() const {
    layer_.work.check(layer_.context.download(large_.view, layer_.stream), large_.messages);
  }

 private:
  RadixLayer& layer_;
  std::size_t width_;
  detail::DeviceMemory memory_;
  Blocks large_;
  DeviceCiphertexts small_;
};

struct Value {
  OwnedMemory memory;
  Blocks blocks;
};

// The scratch memory with which carries, or borrows, pass through a value in groups of four blocks.
class CarryChain {
 public:
  CarryChain(RadixLayer& layer, std::size_t width)
      : layer_(layer),
        groups_(detail::divide_up<std::size_t>(width, 4)),
        sequential_(std::max<std::size_t>(groups_ / 2, 2) - 1),
        state_memory_(layer.allocate_cleared(
            {layer.large(2 * width), layer.large(width), layer.large(width)})),
        states_(layer, {.blocks = width, .tables = 9, .waits = 10, .functions = 2}),
        carry_memory_(layer.allocate_cleared({layer.large(width), layer.large(width),
                                              layer.large(width + 1), layer.large(groups_ + 1),
                                              layer.large(groups_), width * kWord})),
        carries_(layer, {.blocks = width, .tables = 11, .waits = 12}),
        group_memory_(layer.allocate_cleared({layer.large(sequential_ + 1)})),
        between_groups_(layer, {.blocks = sequential_, .tables = 3, .waits = 6}) {}

  // A comparison needs only each group's carry, and a sum needs each block's.
  void propagate(Blocks& blocks, bool to_every_block) {
    states_.apply(blocks, blocks.messages.size());
    layer_.linear_steps(state_memory_.front(), 4 + (to_every_block ? 0 : groups_));
    carries_.apply(blocks, to_every_block ? blocks.messages.size() : groups_);
    layer_.linear_steps(state_memory_.front(), 8);
    between_groups_.apply(blocks, sequential_);
    between_groups_.apply(blocks, sequential_);
  }

  void release() {
    state_memory_.clear();
    states_.release();
    layer_.wait();
    carry_memory_.clear();
    carries_.release();
    group_memory_.clear();
    between_groups_.release();
    layer_.wait();
  }

 private:
  RadixLayer& layer_;
  std::size_t groups_;
  std::size_t sequential_;
  Buffers state_memory_;
  Lookup states_;
  Buffers carry_memory_;
  Lookup carries_;
  Buffers group_memory_;
  Lookup between_groups_;
};

// One thread's transfers.
class Teller {
 public:
  Teller(const EncryptedWork& work, const ServicePlan& plan, Context& context, std::size_t number)
      : layer_{work, context, Random(plan.seed * plan.threads + number),
               context.create_stream(detail::concat("service ", number))},
        ledger_(layer_, plan),
        width_(plan.width) {}

  void transfer(RoundTimes& times, bool first) {
    const Stopwatch stopwatch;
    compare();
    select();
    add_moved_to(kReceiver, false);
    add_moved_to(kSender, true);
    (first ? times.first_call : times.calls.emplace_back()) = stopwatch.seconds();
    times.bootstraps = layer_.bootstraps;
    ledger_.check();
  }

 private:
  Value new_value(std::size_t blocks) {
    OwnedMemory memory = layer_.own(layer_.large(blocks));
    Blocks view = layer_.view(memory.data(), blocks);
    return {std::move(memory), std::move(view)};
  }

  Value decompress(Account account, std::size_t blocks) {
    const OwnedMemory compressed = layer_.own_upload(kCompressedValue);
    Value value = new_value(blocks);
    Buffers scratch = layer_.allocate(
        {blocks * kPackedGlwe, blocks * sizeof(std::uint32_t), blocks * kExtractedBlock});
    Lookup lookup(layer_, {.blocks = blocks, .keyswitches = false});
    layer_.upload(scratch[1].data(), scratch[1].size());
    layer_.clear(scratch[0].data(), kCompressedValue);
    layer_.linear_steps(scratch[0], 2);
    lookup.bootstrap(ledger_.read(account, blocks), value.blocks);
    scratch.clear();
    lookup.release();
    layer_.wait(2);
    return value;
  }

  // Decompresses and re-randomises.
  Value load(Account account, std::size_t blocks) {
    Value value = decompress(account, blocks);
    layer_.download_and_wait(value.memory.data(), layer_.large(blocks));  // to hash it for a seed
    const OwnedMemory zeros = layer_.own_upload(layer_.large(1) + (blocks - 1) * kWord);
    Buffers scratch = layer_.allocate(
        {layer_.large(blocks), 3 * blocks * kWord, layer_.large(blocks), blocks * kWord});
    layer_.upload(scratch[3].data(), scratch[3].size());
    layer_.wait();
    layer_.upload(scratch[1].data(), scratch[1].size());
    Blocks sum = layer_.view(scratch[0].data(), blocks);
    layer_.copy(value.blocks, 0, sum, 0, blocks);
    layer_.clear(scratch[2].data(), scratch[2].size());
    // This stands for the keyswitch of the zeros.
    DeviceCiphertexts switched = layer_.view_small(scratch[2].data(), blocks);
    layer_.context.keyswitch(layer_.work.key(), sum.view, switched, layer_.stream);
    layer_.copy(sum, 0, value.blocks, 0, blocks);
    scratch.clear();
    layer_.wait(2);
    return value;
  }

  // Compresses a copy.
  void store(Account account, const Blocks& result) {
    const std::size_t blocks = result.messages.size();
    Value copy = new_value(blocks);
    layer_.copy(result, 0, copy.blocks, 0, blocks);
    const OwnedMemory compressed = layer_.own(kCompressedValue);
    {
      const OwnedMemory list = layer_.own(layer_.large(blocks));
      Buffers scratch =
          layer_.allocate({layer_.large(blocks), kPackedGlwe, 2 * blocks * kPackedGlwe});
      layer_.linear_steps(scratch[2], 3);
      ledger_.write(account, copy.blocks);
      scratch.clear();
      layer_.wait(3);
    }
    layer_.download_and_wait(compressed.data(), kCompressedValue);
  }

  // Half of the blocks come from each, so that a fault in either shows in the result.
  void mix(const Blocks& left, const Blocks& right, Blocks& result) {
    const std::size_t half = width_ / 2;
    layer_.copy(left, 0, result, 0, half);
    layer_.copy(right, half, result, half, width_ - half);
  }

  // The layer makes these for steps that could run side by side.
  std::array<Stream, 2> side_streams() {
    return {layer_.context.create_stream("service side"),
            layer_.context.create_stream("service side")};
  }

  void compare() {
    const Value balance = load(kSender, width_);
    const Value amount = load(kAmount, width_);
    Value enough = new_value(1);
    const auto for_difference = side_streams();
    Buffers difference_memory = layer_.allocate_cleared({layer_.large(width_)});
    CarryChain borrows(layer_, width_);
    Buffers flag_memory = layer_.allocate_cleared({layer_.large(1)});
    Lookup messages(layer_, {.blocks = width_});
    const auto for_flag = side_streams();
    Lookup flag(layer_, {.blocks = 1});

    Blocks difference = layer_.view(difference_memory.front().data(), width_);
    mix(balance.blocks, amount.blocks, difference);
    borrows.propagate(difference, false);
    layer_.copy(difference, 0, enough.blocks, 0, 1);
    flag.apply(enough.blocks, 1);

    difference_memory.clear();
    borrows.release();
    layer_.wait();
    flag_memory.clear();
    messages.release();
    layer_.wait(2);
    flag.release();
    layer_.wait(2);
    store(kEnough, enough.blocks);

    // fhevm stores the zero that it selects when the balance is too low.
    Value zero = new_value(width_);
    layer_.copy(amount.blocks, 0, zero.blocks, 0, width_);
    store(kZero, zero.blocks);
  }

  void select() {
    const Value enough = load(kEnough, 1);
    const Value amount = load(kAmount, width_);
    const Value zero = load(kZero, width_);
    Value moved = new_value(width_);
    const std::size_t both = layer_.large(2 * width_);
    Buffers memory = layer_.allocate_cleared({both, both, both});
    Lookup predicate(layer_, {.blocks = 2 * width_, .tables = 2, .waits = 1});
    Lookup messages(layer_, {.blocks = width_, .waits = 4});

    Blocks choices = layer_.view(memory.front().data(), 2 * width_);
    layer_.copy(amount.blocks, 0, choices, 0, width_);
    layer_.copy(zero.blocks, 0, choices, width_, width_);
    layer_.copy(enough.blocks, 0, choices, width_, 1);
    layer_.linear_steps(memory.back(), 2 * width_);  // the condition is copied for each block
    predicate.apply(choices, 2 * width_);
    layer_.copy(choices, detail::divide_up<std::size_t>(width_, 2), moved.blocks, 0, width_);
    messages.apply(moved.blocks, width_);

    predicate.release();
    messages.release();
    memory.clear();
    layer_.wait(3);
    store(kMoved, moved.blocks);
  }

  void add_moved_to(Account account, bool negated) {
    const Value balance = load(account, width_);
    const Value moved = load(kMoved, width_);
    Value sum = new_value(width_);
    {
      const Value carry_in = new_value(1);
      const Value carry_out = new_value(1);
      CarryChain carries(layer_, width_);
      Buffers last_memory = layer_.allocate_cleared({layer_.large(width_ + 1)});
      Lookup messages(layer_, {.blocks = width_ + 1});
      Buffers negation = negated ? layer_.allocate_cleared({layer_.large(width_)}) : Buffers();

      mix(balance.blocks, moved.blocks, sum.blocks);
      carries.propagate(sum.blocks, true);
      messages.apply(sum.blocks, width_);

      carries.release();
      layer_.wait();
      last_memory.clear();
      messages.release();
      negation.clear();
      layer_.wait(negated ? 3 : 2);
    }
    store(account, sum.blocks);
  }

  RadixLayer layer_;
  Ledger ledger_;
  std::size_t width_;
};

RoundTimes run_round(const EncryptedWork& work, const ServicePlan& plan, Context& context) {
  std::deque<Teller> tellers;
  for (std::size_t i = 0; i < plan.threads; ++i) tellers.emplace_back(work, plan, context, i);
  return run_threads(plan.threads, [&](std::size_t i, RoundTimes& times) {
    for (std::size_t call = 0; call < plan.calls; ++call) tellers[i].transfer(times, call == 0);
  });
}

}  // namespace

Workload make_service_workload(const EncryptedWork& work, const WorkloadSettings& settings) {
  const bool on_host = work.key().device().is_host();
  const std::size_t width = settings.batch.value_or(on_host ? 2 : 32);
  Random random(settings.seed);
  const Words messages = random_words(width, work.parameters().plaintext_modulus(), random);
  const ServicePlan plan{settings.seed,
                         settings.threads.value_or(on_host ? 2 : 32),
                         settings.calls.value_or(on_host ? 2 : 4),
                         width,
                         messages,
                         work.client().encrypt(messages)};
  return {
      detail::concat(plan.threads, plan.threads == 1 ? " thread, " : " threads, ", plan.calls,
                     " transfers each, on values of ", width, width == 1 ? " block" : " blocks"),
      [&work, plan](Context& context) { return run_round(work, plan, context); }};
}

}  // namespace cistern::workloads
