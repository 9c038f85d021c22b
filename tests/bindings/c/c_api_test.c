/* Calls every function of the C interface, with good and bad arguments. On a GPU the work runs on
 * a stream and in memory that CUDA gave the caller. Usage: c_api_test host|gpu */

#include <cistern/cistern.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef CISTERN_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

#define SET "classic_2_2"
#define CHECK(condition) check(condition, __LINE__)
#define OK(call) CHECK((call) == CISTERN_OK)
#define FAILS(call, status, cause) CHECK((call) == (status) && strstr(cistern_last_error(), cause))
#define REFUSED(call, cause) FAILS(call, CISTERN_INVALID_ARGUMENT, cause)

enum { SKIPPED = 77, MOST = 4 /* ciphertexts in a batch */ };

static cistern_pool* pool;
static cistern_client* client;
static cistern_key* key;
static cistern_sizes sizes;
static void* stream;
static uint64_t* staging;

static void check(int condition, int line) {
  if (condition) return;
  fprintf(stderr, "line %d failed; the last error is: %s\n", line, cistern_last_error());
  exit(1);
}

static uint64_t statistic(const char* name) {
  uint64_t value = 0;
  OK(cistern_pool_statistic(pool, name, &value));
  return value;
}

static size_t batch_bytes(size_t count) { return count * (sizes.large_dimension + 1) * 8; }

static uint64_t* upload(const uint64_t* words, size_t bytes) {
  void* block = NULL;
  OK(cistern_allocate(pool, bytes, stream, &block));
  OK(cistern_copy_to_device(pool, block, words, bytes, stream));
  return block;
}

static uint64_t* encrypt(const uint64_t messages[MOST]) {
  OK(cistern_encrypt(client, messages, MOST, staging));
  return upload(staging, batch_bytes(MOST));
}

static int decrypts_to(const uint64_t* data, const uint64_t* expected, size_t count) {
  uint64_t messages[MOST];
  OK(cistern_copy_to_host(pool, staging, data, batch_bytes(count), stream));
  OK(cistern_decrypt(client, staging, count, messages));
  return memcmp(messages, expected, count * 8) == 0;
}

static void test_pools(int device) {
  int found = CISTERN_DEVICE_AUTO;
  uint64_t value = 0;
  void* block = NULL;
  REFUSED(cistern_pool_create(device, "nonsense", &pool), "valid policies");
  REFUSED(cistern_pool_create(999, NULL, &pool), "no usable GPU 999");
  REFUSED(cistern_pool_create(-3, NULL, &pool), "negative");
  REFUSED(cistern_pool_create(device, NULL, NULL), "pool is NULL");
  CHECK(pool == NULL);
  OK(cistern_pool_create(device, "pow2+cap=1M+check", &pool));
  OK(cistern_pool_device(pool, &found));
  CHECK(found == device);
  REFUSED(cistern_pool_device(pool, NULL), "device is NULL");
  REFUSED(cistern_stream_create(pool, NULL), "stream is NULL");
  OK(cistern_stream_create(pool, &stream));

  FAILS(cistern_allocate(pool, SIZE_MAX, stream, &block), CISTERN_OUT_OF_MEMORY, "limit");
  FAILS(cistern_allocate(pool, 2 << 20, NULL, &block), CISTERN_OUT_OF_MEMORY, "its cap");
  REFUSED(cistern_allocate(pool, 1, stream, NULL), "block is NULL");
  REFUSED(cistern_allocate(NULL, 1, stream, &block), "pool is NULL");
  OK(cistern_allocate(pool, 7, stream, &block));
  CHECK(statistic("requested_bytes") == 7);
  REFUSED(cistern_copy_to_device(pool, block, NULL, 1, stream), "NULL");
  REFUSED(cistern_copy_to_host(pool, NULL, block, 1, stream), "NULL");
  OK(cistern_copy_to_device(pool, block, &value, 8, stream));
  FAILS(cistern_free(pool, block, stream), CISTERN_OVERRUN, "block of 7 bytes");
  REFUSED(cistern_free(pool, block, stream), "double free");
  REFUSED(cistern_free_idle(pool, &value), "not a block of this pool");
  OK(cistern_allocate(pool, 1, NULL, &block));
  OK(cistern_stream_synchronize(pool, NULL));
  OK(cistern_free_idle(pool, block));
  OK(cistern_free(pool, NULL, stream));

  REFUSED(cistern_stream_synchronize(NULL, stream), "pool is NULL");
  REFUSED(cistern_pool_trim(NULL), "pool is NULL");
  OK(cistern_stream_synchronize(pool, stream));
  OK(cistern_pool_trim(pool));
  CHECK(statistic("held_bytes") == 0 && statistic("allocations") == 2);
  REFUSED(cistern_pool_statistic(pool, "joy", &value), "valid ones: allocations");
  REFUSED(cistern_pool_statistic(pool, NULL, &value), "name is NULL");
  OK(cistern_stream_destroy(pool, stream));
  REFUSED(cistern_stream_destroy(pool, stream), "destroyed already");
  if (device == CISTERN_DEVICE_HOST) {
    REFUSED(cistern_allocate(pool, 1, stream, &block), "one that this pool made");
    REFUSED(cistern_pool_statistic(pool, "reserved_bytes", &value), "needs a CUDA pool");
  }
  cistern_pool_destroy(pool);
  cistern_pool_destroy(NULL);
}

static void test_keys(void) {
  REFUSED(cistern_parameter_sizes("classic_9_9", &sizes), SET);
  REFUSED(cistern_parameter_sizes(SET, NULL), "sizes is NULL");
  OK(cistern_parameter_sizes(SET, &sizes));
  CHECK(sizes.large_dimension == 2048 && sizes.plaintext_modulus == 16);
  REFUSED(cistern_client_create(NULL, &client), "parameters is NULL");
  OK(cistern_client_create(SET, &client));

  const size_t first = sizes.keyswitch_key_words;
  const size_t second = sizes.bootstrap_key_words;
  uint64_t* const words = malloc((first + second) * 8);
  REFUSED(cistern_client_server_key(client, words, NULL), "bootstrap_key is NULL");
  OK(cistern_client_server_key(client, words, words + first));
  REFUSED(cistern_key_create(pool, SET, words, SIZE_MAX, words, second, &key), "parameters need");
  REFUSED(cistern_key_create(pool, SET, words, first, NULL, second, &key), "is NULL");
  OK(cistern_key_create(pool, SET, words, first, words + first, second, &key));
  free(words);

  const uint64_t too_large = 16;
  staging = malloc(batch_bytes(MOST));
  REFUSED(cistern_encrypt(client, &too_large, 1, staging), "16");
  REFUSED(cistern_encrypt(client, &too_large, SIZE_MAX, staging), "at most");
  REFUSED(cistern_decrypt(client, staging, 1, NULL), "messages is NULL");
  OK(cistern_decrypt(client, NULL, 0, NULL));
}

/* Two tables of two functions each: m + 1 and 7 - m, then m and 2m. */
static uint64_t* upload_tables(void) {
  uint64_t values[2][16];
  for (uint64_t m = 0; m < 8; ++m) {
    values[0][m] = m + 1;
    values[0][8 + m] = 7 - m;
    values[1][m] = m;
    values[1][8 + m] = 2 * m;
  }
  REFUSED(cistern_table_encode(SET, values[0], 15, 1, staging), "needs 16 values");
  REFUSED(cistern_table_encode(SET, values[0], 16, 0, staging), "1 to 8 functions");
  REFUSED(cistern_table_encode(SET, NULL, 16, 1, staging), "values is NULL");
  OK(cistern_table_encode(SET, values[0], 16, 2, staging));
  OK(cistern_table_encode(SET, values[1], 16, 2, staging + sizes.table_words));
  return upload(staging, 2 * sizes.table_words * 8);
}

static void test_bootstrap(uint64_t* switched) {
  uint64_t* const tables = upload_tables();
  uint64_t* const data = encrypt((uint64_t[]){5, 3, 0, 0});
  uint64_t* const swap = upload((uint64_t[]){1, 0}, 16);
  const cistern_batch down = {2, data, switched, swap, NULL};
  const cistern_batch up = {2, switched, data, NULL, swap};
  REFUSED(cistern_keyswitch(NULL, &down, stream), "key is NULL");
  REFUSED(cistern_keyswitch(key, NULL, stream), "batch is NULL");
  REFUSED(cistern_keyswitch(key, &(cistern_batch){2, data, data, NULL, NULL}, stream), "also");
  REFUSED(cistern_keyswitch(key, &(cistern_batch){SIZE_MAX, data, switched, NULL, NULL}, stream),
          "at most");
  REFUSED(cistern_bootstrap(key, &up, NULL, NULL, 2, stream), "tables is NULL");
  REFUSED(cistern_bootstrap(key, &up, (void*)((char*)tables + 1), NULL, 2, stream), "aligned");
  REFUSED(cistern_bootstrap(key, &up, tables, NULL, 9, stream), "1 to 8 functions");
  OK(cistern_keyswitch(key, &(cistern_batch){0, NULL, NULL, NULL, NULL}, stream));

  OK(cistern_keyswitch(key, &down, stream));
  OK(cistern_bootstrap(key, &up, tables, swap, 2, stream));
  CHECK(decrypts_to(data, (uint64_t[]){5 + 1, 3, 7 - 5, 2 * 3}, 4));
  double mean_batch = 0;
  OK(cistern_mean_batch(key, &mean_batch));
  CHECK(mean_batch == 2);
  REFUSED(cistern_mean_batch(key, NULL), "mean is NULL");
  OK(cistern_free(pool, tables, stream));
  OK(cistern_free(pool, data, stream));
  OK(cistern_free(pool, swap, stream));
}

static void test_integers(void) {
  cistern_plan* add = NULL;
  cistern_plan* less = NULL;
  REFUSED(cistern_plan_create(23, "uint4", &add), "unknown operation 23");
  REFUSED(cistern_plan_create(CISTERN_ADD, "float", &add), "float");
  REFUSED(cistern_plan_create(CISTERN_SHL, "bool", &add), "bool");
  for (int operation = CISTERN_ADD; operation <= CISTERN_SELECT; ++operation) {
    OK(cistern_plan_create(operation, "int4", &add));
    cistern_plan_destroy(add);
  }
  OK(cistern_plan_create(CISTERN_ADD, "uint4", &add));
  OK(cistern_plan_create(CISTERN_LT, "int4", &less));

  uint64_t* const a = encrypt((uint64_t[]){3, 1, 2, 3}); /* 7, and 14 or -2 */
  uint64_t* const b = encrypt((uint64_t[]){2, 1, 3, 0}); /* 6 and 3 */
  const uint64_t* operands[] = {a, b};
  REFUSED(cistern_plan_run(add, key, operands, 1, a, 2, stream), "takes 2 operands");
  REFUSED(cistern_plan_run(add, key, operands, 2, NULL, 2, stream), "result is NULL");
  REFUSED(cistern_plan_run(add, key, (const uint64_t*[]){a, NULL}, 2, a, 2, stream), "is NULL");
  REFUSED(cistern_plan_run(add, key, operands, 2, a, SIZE_MAX / 2 + 2, stream), "at most");
  OK(cistern_plan_run(add, key, operands, 2, a, 2, stream));
  CHECK(decrypts_to(a, (uint64_t[]){1, 3, 1, 0}, 4)); /* 13 or -3, and 1 */
  OK(cistern_plan_run(less, key, operands, 2, b, 1, stream));
  CHECK(decrypts_to(b, (uint64_t[]){1}, 1));
  OK(cistern_free(pool, a, stream));
  OK(cistern_free(pool, b, stream));
  cistern_plan_destroy(add);
  cistern_plan_destroy(less);
  cistern_plan_destroy(NULL);
}

int main(int argc, char** argv) {
  int device = CISTERN_DEVICE_HOST;
  void* switched = NULL;
  CHECK(argc == 2 && strcmp(cistern_last_error(), "") == 0);
  if (strcmp(argv[1], "gpu") == 0) {
    OK(cistern_pool_create(CISTERN_DEVICE_AUTO, NULL, &pool));
    OK(cistern_pool_device(pool, &device));
    cistern_pool_destroy(pool);
    pool = NULL;
    if (device == CISTERN_DEVICE_HOST) return SKIPPED;
  }
  test_pools(device);

  OK(cistern_pool_create(device, NULL, &pool));
  test_keys();
  if (device == CISTERN_DEVICE_HOST) {
    OK(cistern_stream_create(pool, &stream));
    switched = malloc(batch_bytes(MOST));
  }
#ifdef CISTERN_WITH_CUDA
  if (device != CISTERN_DEVICE_HOST) {
    cudaStream_t own = NULL;
    CHECK(cudaSetDevice(device) == cudaSuccess && cudaStreamCreate(&own) == cudaSuccess);
    CHECK(cudaMalloc(&switched, batch_bytes(MOST)) == cudaSuccess);
    stream = own;
  }
#endif
  test_bootstrap(switched);
  test_integers();
  CHECK(statistic("live_blocks") == 0);

  cistern_pool_destroy(pool); /* before its key */
  cistern_key_destroy(key);
  cistern_key_destroy(NULL);
  cistern_client_destroy(client);
  cistern_client_destroy(NULL);
  if (device == CISTERN_DEVICE_HOST) free(switched);
  free(staging);
  return 0;
}
