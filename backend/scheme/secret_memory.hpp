#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace cistern::detail {

// Zeroes memory in a way that the compiler cannot drop.
void wipe(void* memory, std::size_t bytes) noexcept;

template <class T>
struct WipingAllocator {
  using value_type = T;

  WipingAllocator() = default;
  template <class Other>
  explicit WipingAllocator(const WipingAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return std::allocator<T>().allocate(count); }
  void deallocate(T* memory, std::size_t count) noexcept {
    wipe(memory, count * sizeof(T));
    std::allocator<T>().deallocate(memory, count);
  }
  friend bool operator==(WipingAllocator, WipingAllocator) = default;
};

// For secret keys and anything from which they follow: their spectra, noise and seeds.
template <class T>
using SecretVector = std::vector<T, WipingAllocator<T>>;

}  // namespace cistern::detail
