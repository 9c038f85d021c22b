#ifndef CISTERN_CISTERN_H
#define CISTERN_CISTERN_H

/* The C interface, in C99: docs/c-interface.md.
 *
 * A function that can fail returns a status, and leaves its results untouched unless that is
 * CISTERN_OK. Handles are thread-safe and may be destroyed in any order. Destroying NULL is
 * allowed. A `stream` is a cudaStream_t of the caller's, or one from cistern_stream_create. NULL is
 * the legacy default stream. Pointers are to host memory unless they say otherwise. */

#include <stddef.h>
#include <stdint.h>

#include <cistern/version.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using,readability-identifier-naming) */

typedef enum cistern_status {
  CISTERN_OK = 0,
  CISTERN_INVALID_ARGUMENT = 1, /* Nothing was launched or changed. */
  CISTERN_OUT_OF_MEMORY = 2,    /* On the device or the host. The pool still works. */
  CISTERN_DEVICE_ERROR = 3,
  CISTERN_DEVICE_LOST = 4, /* Only a new process can use the device. */
  CISTERN_OVERRUN = 5,     /* The setting +check found a write past the end of a block. */
  CISTERN_ERROR = 6        /* Anything else, such as use in a forked child. */
} cistern_status;

/* The cause of this thread's latest failure, or "". It is valid until the next one. */
const char* cistern_last_error(void);

/* Pools and streams */

typedef struct cistern_pool cistern_pool;

/* A device is one of these or the CUDA ordinal of a GPU. */
enum { CISTERN_DEVICE_HOST = -1, CISTERN_DEVICE_AUTO = -2 };

/* `policy` is as in docs/pool.md. With NULL it is CISTERN_POOL, or else "auto". */
cistern_status cistern_pool_create(int device, const char* policy, cistern_pool** pool);
/* Once its keys are gone too, so are the streams that it made and the blocks still live. */
void cistern_pool_destroy(cistern_pool* pool);
/* Never CISTERN_DEVICE_AUTO. */
cistern_status cistern_pool_device(const cistern_pool* pool, int* device);

/* The fastest kind of stream for this pool, and the only kind but NULL on the host device. */
cistern_status cistern_stream_create(cistern_pool* pool, void** stream);
/* Pending work still runs. No other thread may be in a call with this stream. */
cistern_status cistern_stream_destroy(cistern_pool* pool, void* stream);
cistern_status cistern_stream_synchronize(cistern_pool* pool, void* stream);

/* Like cudaMallocAsync and cudaFreeAsync. Blocks are aligned to 256 bytes; 0 bytes give NULL. */
cistern_status cistern_allocate(cistern_pool* pool, size_t bytes, void* stream, void** block);
cistern_status cistern_free(cistern_pool* pool, void* block, void* stream);
/* Frees a block that no pending work uses. */
cistern_status cistern_free_idle(cistern_pool* pool, void* block);
/* Gives the device back every idle block whose work has finished. */
cistern_status cistern_pool_trim(cistern_pool* pool);
/* One total, by its name in docs/pool.md: "misses", "held_bytes" and so on. */
cistern_status cistern_pool_statistic(const cistern_pool* pool, const char* name, uint64_t* value);

/* The source may be changed as soon as this returns. */
cistern_status cistern_copy_to_device(cistern_pool* pool, void* to, const void* from, size_t bytes,
                                      void* stream);
/* Waits for the stream. */
cistern_status cistern_copy_to_host(cistern_pool* pool, void* to, const void* from, size_t bytes,
                                    void* stream);

/* A pool that is made in the background, starting CUDA and warming its buckets. If that fails, the
 * last three functions below return the failure. */
typedef struct cistern_warm_up cistern_warm_up;

/* Takes the arguments of cistern_pool_create, and returns at once. */
cistern_status cistern_warm_up_create(int device, const char* policy, cistern_warm_up** warm_up);
void cistern_warm_up_destroy(cistern_warm_up* warm_up);
/* A new handle to the pool. It waits only until that can be used. */
cistern_status cistern_warm_up_pool(const cistern_warm_up* warm_up, cistern_pool** pool);
/* 1 if all of it is done, or else 0. It never blocks. */
cistern_status cistern_warm_up_ready(const cistern_warm_up* warm_up, int* ready);
cistern_status cistern_warm_up_wait(const cistern_warm_up* warm_up);

/* Parameters. Each function takes a built-in set by its name, such as "classic_2_2", or a set of
 * the caller's own as a list of `field=value`: see docs/c-interface.md. */

typedef struct cistern_sizes {
  uint32_t large_dimension;   /* A ciphertext at rest has one 64-bit word more than this. */
  uint32_t small_dimension;   /* The same between a keyswitch and its bootstrap. */
  uint32_t plaintext_modulus; /* Messages lie below this. */
  size_t table_words;
  size_t keyswitch_key_words;
  size_t bootstrap_key_words;
} cistern_sizes;

cistern_status cistern_parameter_sizes(const char* parameters, cistern_sizes* sizes);

/* Writes the `table_words` of a table with F = `functions` functions. `values` holds the
 * floor(plaintext_modulus / F) values of the first, then those of the second, and so on. */
cistern_status cistern_table_encode(const char* parameters, const uint64_t* values,
                                    size_t value_count, uint32_t functions, uint64_t* table);

/* The client: secret keys, in host memory */

typedef struct cistern_client cistern_client;

/* Draws the keys from the system's randomness. They are wiped when destroyed. */
cistern_status cistern_client_create(const char* parameters, cistern_client** client);
void cistern_client_destroy(cistern_client* client);
/* Writes a server key's two parts, at the lengths in `cistern_sizes`. */
cistern_status cistern_client_server_key(const cistern_client* client, uint64_t* keyswitch_key,
                                         uint64_t* bootstrap_key);
/* Both take ciphertexts of the large dimension, back to back. */
cistern_status cistern_encrypt(const cistern_client* client, const uint64_t* messages, size_t count,
                               uint64_t* ciphertexts);
cistern_status cistern_decrypt(const cistern_client* client, const uint64_t* ciphertexts,
                               size_t count, uint64_t* messages);

/* Keyswitch and bootstrap: a key on a pool's device */

typedef struct cistern_key cistern_key;

typedef enum cistern_arithmetic {
  CISTERN_ARITHMETIC_FP64 = 0,
  /* For cards with slow FP64. It covers N = 2048, k = 1 and one level; other keys keep FP64. */
  CISTERN_ARITHMETIC_INTEGER = 1
} cistern_arithmetic;

/* Chooses the bootstrap's arithmetic for the keys that are made on this pool from now on. Until
 * then, the variable CISTERN_ARITHMETIC decides. */
cistern_status cistern_pool_set_arithmetic(cistern_pool* pool, cistern_arithmetic arithmetic);

/* Copies and converts a server key in TFHE-rs's layouts, and waits for that. */
cistern_status cistern_key_create(cistern_pool* pool, const char* parameters,
                                  const uint64_t* keyswitch_key, size_t keyswitch_key_words,
                                  const uint64_t* bootstrap_key, size_t bootstrap_key_words,
                                  cistern_key** key);
/* Waits for the device's pending work. */
void cistern_key_destroy(cistern_key* key);

/* The operands of a keyswitch or bootstrap. All are device pointers, from any allocator. What they
 * point to cannot be checked: the caller keeps the indexes in range, and the outputs distinct. */
typedef struct cistern_batch {
  size_t count;
  const uint64_t* input;
  uint64_t* output;
  const uint64_t* input_indexes;  /* Position i reads input_indexes[i]. NULL: i. */
  const uint64_t* output_indexes; /* Position i writes output_indexes[i]. NULL: i. */
} cistern_batch;

/* From the large dimension to the small one. Neither function waits for the stream. */
cistern_status cistern_keyswitch(const cistern_key* key, const cistern_batch* batch, void* stream);
/* And back. `tables` (encoded tables, back to back) and `table_indexes` (NULL: always the first)
 * are device pointers. Function f of a table lands f * count ciphertexts after its first result. */
cistern_status cistern_bootstrap(const cistern_key* key, const cistern_batch* batch,
                                 const uint64_t* tables, const uint64_t* table_indexes,
                                 uint32_t functions, void* stream);
/* How many ciphertexts have really run together on the key's device, on average. 0 if none has. */
cistern_status cistern_mean_batch(const cistern_key* key, double* mean);

/* Integers, for the 2_2 sets: docs/integers.md. One is a run of large ciphertexts, one for each
 * two bits, least significant first. A boolean is one ciphertext. */

typedef enum cistern_operation {
  CISTERN_ADD = 0,
  CISTERN_SUB = 1,
  CISTERN_NEG = 2,
  CISTERN_MUL = 3,
  CISTERN_DIV = 4,
  CISTERN_REM = 5,
  CISTERN_AND = 6,
  CISTERN_OR = 7,
  CISTERN_XOR = 8,
  CISTERN_NOT = 9,
  CISTERN_SHL = 10, /* The amount of a shift or rotation is unsigned, and as wide as the value. */
  CISTERN_SHR = 11,
  CISTERN_ROTL = 12,
  CISTERN_ROTR = 13,
  CISTERN_EQ = 14, /* This and the next five give a boolean. */
  CISTERN_NE = 15,
  CISTERN_LT = 16,
  CISTERN_LE = 17,
  CISTERN_GT = 18,
  CISTERN_GE = 19,
  CISTERN_MIN = 20,
  CISTERN_MAX = 21,
  CISTERN_SELECT = 22 /* A boolean, the value if it is true, and the value if it is false. */
} cistern_operation;

typedef struct cistern_plan cistern_plan;

/* Compiles a `cistern_operation`, once, for a type: "bool", "uint64", "int8" and so on. */
cistern_status cistern_plan_create(int operation, const char* type, cistern_plan** plan);
/* Waits for the pending work of the devices that it has run on. */
void cistern_plan_destroy(cistern_plan* plan);
/* Applies it to `count` values of each operand, without waiting. The entries of `operands`, and
 * `result`, are device pointers. The result may overwrite an operand. */
cistern_status cistern_plan_run(const cistern_plan* plan, const cistern_key* key,
                                const uint64_t* const* operands, size_t operand_count,
                                uint64_t* result, size_t count, void* stream);

/* Expressions: several operations as one computation. Nothing is computed here. */

typedef struct cistern_expression cistern_expression;

/* The result of a step. It means something only to the expression that made it. */
typedef struct cistern_step {
  uint64_t id;
} cistern_step;

cistern_status cistern_expression_create(cistern_expression** expression);
void cistern_expression_destroy(cistern_expression* expression);
/* The next encrypted operand. */
cistern_status cistern_expression_input(cistern_expression* expression, const char* type,
                                        cistern_step* result);
/* A clear operand, which must fit the type: "42", "-7", "0xff", "true" and so on. */
cistern_status cistern_expression_constant(cistern_expression* expression, const char* type,
                                           const char* number, cistern_step* result);
/* A `cistern_operation`. Here the amount of a shift or rotation may have any width. */
cistern_status cistern_expression_apply(cistern_expression* expression, int operation,
                                        const cistern_step* operands, size_t count,
                                        cistern_step* result);
/* CISTERN_ADD, CISTERN_SUB or CISTERN_MUL, and a boolean: whether the true result does not fit. */
cistern_status cistern_expression_overflowing(cistern_expression* expression, int operation,
                                              cistern_step left, cistern_step right,
                                              cistern_step* result, cistern_step* overflow);
cistern_status cistern_expression_sum(cistern_expression* expression, const cistern_step* terms,
                                      size_t count, cistern_step* result);
cistern_status cistern_expression_is_in(cistern_expression* expression, cistern_step value,
                                        const cistern_step* candidates, size_t count,
                                        cistern_step* result);
/* Truncates, or extends by the sign of the value's type. To "bool": whether it is not zero. */
cistern_status cistern_expression_cast(cistern_expression* expression, cistern_step value,
                                       const char* type, cistern_step* result);
/* Makes `value` the next output. */
cistern_status cistern_expression_output(cistern_expression* expression, cistern_step value);

/* With any but the first, a result's bits depend on neither the device nor the batch. */
typedef enum cistern_strategy {
  CISTERN_STRATEGY_AUTOMATIC = 0,
  CISTERN_STRATEGY_LATENCY = 1,
  CISTERN_STRATEGY_THROUGHPUT = 2,
  CISTERN_STRATEGY_BALANCED = 3
} cistern_strategy;

/* Compiles the expression as it is now, for a `cistern_strategy`. */
cistern_status cistern_plan_compile(const cistern_expression* expression, int strategy,
                                    cistern_plan** plan);
/* Like cistern_plan_run, for any number of outputs. They must not overlap each other. A plan with
 * no input gives one value of each. */
cistern_status cistern_plan_run_many(const cistern_plan* plan, const cistern_key* key,
                                     const uint64_t* const* inputs, size_t input_count,
                                     uint64_t* const* outputs, size_t output_count, size_t count,
                                     void* stream);

/* TFHE-rs's files: docs/files.md. What they hold need not be trusted. */

/* What to read: the file at `path`, or if that is NULL, the `size` bytes at `data`. */
typedef struct cistern_source {
  const char* path;
  const void* data;
  size_t size;
} cistern_source;

/* A file's contents, as the library has made them. */
typedef struct cistern_bytes {
  void* data;
  size_t size;
} cistern_bytes;

/* Frees the data, and leaves `bytes` empty. */
void cistern_bytes_free(cistern_bytes* bytes);

typedef struct cistern_key_file cistern_key_file;

/* Checks a client's server key, which is quick. With NULL for `parameters`, it must be of a
 * built-in set. Bytes in memory are not copied: they must outlive the handle, and servers made from
 * it. */
cistern_status cistern_key_file_open(const cistern_source* source, const char* parameters,
                                     cistern_key_file** file);
void cistern_key_file_destroy(cistern_key_file* file);
cistern_status cistern_key_file_sizes(const cistern_key_file* file, cistern_sizes* sizes);
/* Expands the key on all cores, and then does as cistern_key_create. */
cistern_status cistern_key_load(cistern_pool* pool, const cistern_key_file* file,
                                cistern_key** key);

/* One FheBool, FheUint or FheInt of that client's, to and from its blocks' words. A file of another
 * type is refused. */
cistern_status cistern_read_value(const cistern_key_file* file, const cistern_source* source,
                                  const char* type, uint64_t* words, size_t word_count);
cistern_status cistern_serialize_value(const cistern_key_file* file, const char* type,
                                       const uint64_t* words, size_t word_count,
                                       cistern_bytes* bytes);
/* The file appears whole or not at all. */
cistern_status cistern_write_value(const cistern_key_file* file, const char* type,
                                   const uint64_t* words, size_t word_count, const char* path);

/* A service: docs/service.md. Calls of one kind that wait at the same time, from any threads, run
 * as one batch. A call that is refused, or fails, harms no other. */

typedef struct cistern_server cistern_server;
/* An encrypted value on a server's device. It never changes, and knows its type. */
typedef struct cistern_value cistern_value;
/* The outputs of a submitted call. */
typedef struct cistern_future cistern_future;

/* Zero gives each field its default. */
typedef struct cistern_server_options {
  const int* devices; /* By default every usable GPU, or the host device if there is none. */
  size_t device_count;
  const char* policy;        /* For each device's pool. */
  int strategy;              /* A `cistern_strategy`. */
  size_t most_waiting_calls; /* With this many, the next call blocks. By default 1,024. */
} cistern_server_options;

/* Waits until every device has the keys for arithmetic. `options` may be NULL. */
cistern_status cistern_server_create(const cistern_key_file* file,
                                     const cistern_server_options* options,
                                     cistern_server** server);
/* Finishes the calls that were submitted. */
void cistern_server_destroy(cistern_server* server);
/* Loads all the optional keys that the file has. Otherwise each is loaded at its first use. */
cistern_status cistern_server_warm_up(const cistern_server* server);
/* "calls", "batches" or "plans". */
cistern_status cistern_server_statistic(const cistern_server* server, const char* name,
                                        uint64_t* value);

/* Values come in. Each function waits until they are on a device. */

/* These read a CompactCiphertextList and a CompressedCiphertextList of at most `room` values, and
 * give their number in `count`. If that is NULL, the list must have exactly `room`. */
cistern_status cistern_server_expand(const cistern_server* server, const cistern_source* list,
                                     cistern_value** values, size_t room, size_t* count);
cistern_status cistern_server_decompress(const cistern_server* server, const cistern_source* list,
                                         cistern_value** values, size_t room, size_t* count);
/* Reads one FheBool, FheUint or FheInt. */
cistern_status cistern_server_read(const cistern_server* server, const cistern_source* source,
                                   cistern_value** value);
/* Takes the words of one value's blocks. */
cistern_status cistern_server_upload(const cistern_server* server, const char* type,
                                     const uint64_t* words, size_t word_count,
                                     cistern_value** value);
/* "uint64" and so on. The text lasts as long as the handle. */
cistern_status cistern_value_type(const cistern_value* value, const char** type);
void cistern_value_destroy(cistern_value* value);

/* Starts to compute an expression, on one value of the right type for each of its inputs. The
 * expression and the inputs may be destroyed as soon as this returns. */
cistern_status cistern_server_submit(const cistern_server* server,
                                     const cistern_expression* expression,
                                     cistern_value* const* inputs, size_t input_count,
                                     cistern_future** future);
/* 1 if cistern_future_wait would not block, or else 0. */
cistern_status cistern_future_ready(const cistern_future* future, int* ready);
/* Gives a new handle for each of the expression's outputs, or returns the call's failure. */
cistern_status cistern_future_wait(const cistern_future* future, cistern_value** outputs,
                                   size_t output_count);
/* It does not wait, and does not cancel the call. */
void cistern_future_destroy(cistern_future* future);

/* Values go out. Each function waits. */

/* A CompressedCiphertextList. */
cistern_status cistern_server_compress(const cistern_server* server, cistern_value* const* values,
                                       size_t count, cistern_bytes* bytes);
/* A CompressedSquashedNoiseCiphertextList. */
cistern_status cistern_server_squash(const cistern_server* server, cistern_value* const* values,
                                     size_t count, cistern_bytes* bytes);
/* A SquashedNoiseFheBool, SquashedNoiseFheUint or SquashedNoiseFheInt. */
cistern_status cistern_server_squash_unpacked(const cistern_server* server,
                                              const cistern_value* value, cistern_bytes* bytes);
/* A FheBool, FheUint or FheInt. */
cistern_status cistern_server_serialize(const cistern_server* server, const cistern_value* value,
                                        cistern_bytes* bytes);
cistern_status cistern_server_download(const cistern_server* server, const cistern_value* value,
                                       uint64_t* words, size_t word_count);

/* Building blocks for other libraries: docs/other-libraries.md */

/* 32-bit torus words to 64-bit ones, and back with rounding: ciphertexts, keys and tables alike. */
cistern_status cistern_widen(const uint32_t* from, size_t count, uint64_t* to);
cistern_status cistern_narrow(const uint64_t* from, size_t count, uint32_t* to);

/* Secret keys have one bit to a word. An imported one of length 0 is drawn afresh. */
cistern_status cistern_client_import(const char* parameters, const uint64_t* small_secret,
                                     size_t small_words, const uint64_t* large_secret,
                                     size_t large_words, cistern_client** client);
/* Writes `small_dimension` and `large_dimension` words. Wiping them is up to the caller. */
cistern_status cistern_client_export(const cistern_client* client, uint64_t* small_secret,
                                     uint64_t* large_secret);

typedef struct cistern_keyswitch_spec {
  uint32_t input_dimension;
  uint32_t output_dimension;
  uint32_t base_log;
  uint32_t levels;
} cistern_keyswitch_spec;

typedef struct cistern_bootstrap_spec {
  uint32_t lwe_dimension;
  uint32_t glwe_dimension;
  uint32_t polynomial_size;
  uint32_t base_log;
  uint32_t levels;
  uint32_t group_size;      /* 1 for the classic bootstrap, 2 to 4 for the multi-bit one. */
  uint32_t centered_switch; /* Not 0: centers the modulus switch. Classic only. */
} cistern_bootstrap_spec;

/* A key for cistern_keyswitch alone, or for cistern_bootstrap alone. The latter's tables are any
 * (k + 1) N words, and hold one function. */
cistern_status cistern_keyswitch_key_create(cistern_pool* pool, const cistern_keyswitch_spec* spec,
                                            const uint64_t* words, size_t word_count,
                                            cistern_key** key);
cistern_status cistern_bootstrap_key_create(cistern_pool* pool, const cistern_bootstrap_spec* spec,
                                            const uint64_t* words, size_t word_count,
                                            cistern_key** key);

typedef struct cistern_term {
  uint32_t index;
  int32_t weight;
} cistern_term;

/* The sum of `weight` times ciphertext `index` over the terms, with `constant` added to the body.
 */
typedef struct cistern_sum {
  const cistern_term* terms;
  size_t term_count;
  uint64_t constant;
} cistern_sum;

typedef struct cistern_sums cistern_sums;

/* Copies a list of sums to the pool's device, and waits for that. */
cistern_status cistern_sums_create(cistern_pool* pool, const cistern_sum* list, size_t count,
                                   cistern_sums** sums);
/* Waits for the device's pending work. */
void cistern_sums_destroy(cistern_sums* sums);
/* Writes sum i of the `input_count` ciphertexts at `input` to ciphertext i of `output`, without
 * waiting. Both are device pointers. */
cistern_status cistern_combine(const cistern_sums* sums, uint32_t dimension, const uint64_t* input,
                               size_t input_count, uint64_t* output, void* stream);

/* Between two ranges of device memory that do not overlap. It does not wait. */
cistern_status cistern_copy_on_device(cistern_pool* pool, void* to, const void* from, size_t bytes,
                                      void* stream);

/* NOLINTEND(modernize-use-using,readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
