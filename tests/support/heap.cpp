#include "tests/support/heap.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace {
thread_local std::size_t calls_of_new = 0;
thread_local std::size_t failing_call = 0;
}  // namespace

// Every unaligned form of new and delete comes through these.
void* operator new(std::size_t bytes) {
  if (++calls_of_new == failing_call) throw std::bad_alloc();
  if (void* const memory = std::malloc(std::max<std::size_t>(bytes, 1))) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

std::size_t cistern::test::heap_allocations() { return calls_of_new; }
void cistern::test::fail_heap_allocation(std::size_t number) { failing_call = number; }
