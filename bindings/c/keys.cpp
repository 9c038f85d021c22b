// Keys on a device, and their keyswitch and bootstrap on the caller's own pointers.

#include "bindings/c/keys.hpp"

#include "backend/context/operand_checks.hpp"
#include "backend/kernels/kernels.hpp"
#include "backend/scheme/batch_limits.hpp"
#include "bindings/c/files.hpp"

using namespace cistern;
using namespace cistern::detail;

namespace {

std::vector<std::uint64_t> key_part(const std::uint64_t* words, std::size_t count,
                                    std::size_t needed, const char* name) {
  require(count == needed, name, " has ", count, " words, but these parameters need ", needed);
  return {given(words, name), words + count};
}

// False if the batch is empty.
bool check_batch(const cistern_batch* batch) {
  if (batch_words(1, given(batch, "batch")->count) == 0) return false;
  require_aligned(given(batch->input, "input"), "input");
  require_aligned(given(batch->output, "output"), "output");
  require_aligned(batch->input_indexes, "input_indexes");
  require_aligned(batch->output_indexes, "output_indexes");
  require(batch->input != batch->output, "the input cannot also be the output");
  return true;
}

Context context_on(const cistern_pool* pool) {
  const PoolWithStreams& state = *given(pool, "pool")->state;
  const int chosen = state.arithmetic;
  return chosen < 0 ? Context(state.pool)
                    : Context(state.pool, static_cast<BootstrapArithmetic>(chosen));
}

cistern_key* uploaded(const cistern_pool* pool, Context context, const ServerKey& key) {
  const DeviceKey whole = context.upload(key);
  return new cistern_key{pool->state, std::move(context), whole, DeviceKeyswitchKey(whole),
                         DeviceBootstrapKey(whole)};
}

}  // namespace

cistern_status cistern_pool_set_arithmetic(cistern_pool* pool, cistern_arithmetic arithmetic) {
  static_assert(CISTERN_ARITHMETIC_INTEGER == static_cast<int>(BootstrapArithmetic::kInteger));
  return guarded([&, number = static_cast<int>(arithmetic)] {
    require(number == CISTERN_ARITHMETIC_FP64 || number == CISTERN_ARITHMETIC_INTEGER,
            "there is no arithmetic number ", number);
    given(pool, "pool")->state->arithmetic = number;
  });
}

cistern_status cistern_key_create(cistern_pool* pool, const char* parameters,
                                  const uint64_t* keyswitch_key, size_t keyswitch_key_words,
                                  const uint64_t* bootstrap_key, size_t bootstrap_key_words,
                                  cistern_key** key) {
  return guarded([&] {
    given(key, "key");
    Context context = context_on(pool);
    const Parameters set = parse_parameters(parameters);
    auto keyswitch = key_part(keyswitch_key, keyswitch_key_words,
                              keyswitch_shape(set.spec()).key_words(), "keyswitch_key");
    auto bootstrap = key_part(bootstrap_key, bootstrap_key_words,
                              bootstrap_shape(set.spec()).key_words(), "bootstrap_key");
    *key = uploaded(pool, std::move(context),
                    ServerKey(set, std::move(keyswitch), std::move(bootstrap)));
  });
}

cistern_status cistern_key_load(cistern_pool* pool, const cistern_key_file* file,
                                cistern_key** key) {
  return guarded([&] {
    given(key, "key");
    Context context = context_on(pool);
    *key = uploaded(pool, std::move(context), given(file, "file")->key.expand());
  });
}

cistern_status cistern_keyswitch_key_create(cistern_pool* pool, const cistern_keyswitch_spec* spec,
                                            const uint64_t* words, size_t word_count,
                                            cistern_key** key) {
  return guarded([&] {
    given(key, "key");
    given(spec, "spec");
    Context context = context_on(pool);
    const auto part = context.upload_keyswitch_key(
        {spec->input_dimension, spec->output_dimension, {spec->base_log, spec->levels}},
        given_array(words, word_count, "words"));
    *key = new cistern_key{pool->state, std::move(context), {}, part, {}};
  });
}

cistern_status cistern_bootstrap_key_create(cistern_pool* pool, const cistern_bootstrap_spec* spec,
                                            const uint64_t* words, size_t word_count,
                                            cistern_key** key) {
  return guarded([&] {
    given(key, "key");
    given(spec, "spec");
    Context context = context_on(pool);
    const Decomposition digits{spec->base_log, spec->levels};
    const auto part = context.upload_bootstrap_key(
        {spec->lwe_dimension, spec->glwe_dimension, spec->polynomial_size, digits, spec->group_size,
         spec->centered_switch != 0},
        given_array(words, word_count, "words"));
    *key = new cistern_key{pool->state, std::move(context), {}, {}, part};
  });
}

void cistern_key_destroy(cistern_key* key) { delete key; }

cistern_status cistern_keyswitch(const cistern_key* key, const cistern_batch* batch, void* stream) {
  return guarded([&] {
    const auto& part = part_of(given(key, "key")->keyswitch, "a keyswitch key");
    if (!check_batch(batch)) return;
    const KeyswitchCall call = keyswitch_call(part, {batch->input, batch->input_indexes},
                                              {batch->output, batch->output_indexes},
                                              static_cast<std::uint32_t>(batch->count));
    const ProfileRange range("keyswitch", call.count);
    key->streams->with_stream(stream,
                              [&](Stream& on) { Access::state(key->context).keyswitch(call, on); });
  });
}

cistern_status cistern_bootstrap(const cistern_key* key, const cistern_batch* batch,
                                 const uint64_t* tables, const uint64_t* table_indexes,
                                 uint32_t functions, void* stream) {
  return guarded([&] {
    const auto& part = part_of(given(key, "key")->bootstrap, "a bootstrap key");
    if (key->whole) require_function_count(key->whole->parameters(), functions);
    require(key->whole || functions == 1,
            "with a bootstrap key on its own, a table holds 1 function, not ", functions);
    if (!check_batch(batch)) return;
    require_aligned(given(tables, "tables"), "tables");
    require_aligned(table_indexes, "table_indexes");
    BootstrapCall call = bootstrap_call(part, {batch->input, batch->input_indexes},
                                        {batch->output, batch->output_indexes}, tables,
                                        table_indexes, static_cast<std::uint32_t>(batch->count));
    call.functions = functions;
    if (key->whole) call.function_stride = function_stride(key->whole->parameters(), functions);
    const ProfileRange range("bootstrap", call.count);
    key->streams->with_stream(stream,
                              [&](Stream& on) { Access::state(key->context).bootstrap(call, on); });
  });
}

cistern_status cistern_mean_batch(const cistern_key* key, double* mean) {
  return guarded([&] {
    *given(mean, "mean") = given(key, "key")->context.bootstrap_statistics().mean_batch();
  });
}
