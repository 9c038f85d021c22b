// Uses the pool, and prints the file that its code came from.

#include <dlfcn.h>

#include <cstdio>

#include <cistern/pool.hpp>

int main() {
  cistern::Pool pool;
  cistern::Stream stream = pool.create_stream();
  void* const block = pool.allocate(1000, stream);
  pool.free(block, stream);

  Dl_info code{};
  if (dladdr(reinterpret_cast<void*>(&cistern::list_devices), &code) == 0) return 1;
  std::puts(code.dli_fname);
  try {
    pool.free(block, stream);
  } catch (const cistern::InvalidArgument&) {
    return 0;
  }
  return 1;
}
