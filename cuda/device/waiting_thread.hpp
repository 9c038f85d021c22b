#pragma once

#include <atomic>

#include "backend/support/parallel.hpp"
#include "cuda/device/runtime.hpp"

namespace cistern::detail {

// Counts a thread that waits for the current GPU, for a scope. By default CUDA spins, so once such
// threads outnumber the cores, those with work to submit stand still for whole time slices. Waiting
// threads then yield their cores from there on, unless the program has chosen how they wait.
class WaitingThread {
 public:
  WaitingThread() {
    static const int cores = usable_cores();
    if (++waiting_ < std::max(cores, 2)) return;
    unsigned flags = 0;
    if (cudaGetDeviceFlags(&flags) != cudaSuccess || (flags & cudaDeviceScheduleMask) != 0) return;
    if (cudaSetDeviceFlags(flags | cudaDeviceScheduleYield) != cudaSuccess) cudaGetLastError();
  }
  WaitingThread(const WaitingThread&) = delete;
  WaitingThread& operator=(const WaitingThread&) = delete;
  ~WaitingThread() { --waiting_; }

 private:
  static inline std::atomic<int> waiting_ = 0;
};

}  // namespace cistern::detail
