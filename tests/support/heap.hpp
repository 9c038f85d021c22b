#pragma once

#include <cstddef>

namespace cistern::test {

// How often this thread has called operator new.
std::size_t heap_allocations();

// Makes the call that brings that count to `number` throw.
void fail_heap_allocation(std::size_t number);

}  // namespace cistern::test
