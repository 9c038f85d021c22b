#pragma once

// Tells the vectoriser that no iteration of the next loop touches what another writes.
#ifdef __clang__
#define CISTERN_INDEPENDENT
#else
#define CISTERN_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace cistern::detail {

#ifdef __x86_64__
template <class Work>
[[gnu::target("avx2,fma"), gnu::flatten]] void run_with_avx2(const Work& work) {
  work();
}
#endif

// Runs `work` with everything that it calls inlined and compiled for AVX2 and FMA, if this
// processor has them. The bits are the same either way: all fused operations are explicit.
template <class Work>
void run_vectorised(const Work& work) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return run_with_avx2(work);
#endif
  work();
}

}  // namespace cistern::detail
