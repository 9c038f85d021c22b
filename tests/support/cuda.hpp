#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <type_traits>

#include "cuda/device/runtime.hpp"

// What a caller would do with CUDA itself.
namespace cistern::test {

inline void must(cudaError_t status) { detail::check(status, "do what the test asked"); }

template <class Handle>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

inline Owner<cudaStream_t> callers_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  must(cudaStreamCreateWithFlags(&stream, flags));
  return {stream, cudaStreamDestroy};
}

// By default in the global mode, which bars the most.
template <class Work>
Owner<cudaGraph_t> capture(void* stream, const Work& work,
                           cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) {
  must(cudaStreamBeginCapture(detail::native(stream), mode));
  cudaGraph_t graph = nullptr;
  try {
    work();
  } catch (...) {
    cudaStreamEndCapture(detail::native(stream), &graph);
    throw;
  }
  must(cudaStreamEndCapture(detail::native(stream), &graph));
  return {graph, cudaGraphDestroy};
}

inline Owner<cudaGraphExec_t> instantiate(const Owner<cudaGraph_t>& graph) {
  cudaGraphExec_t executable = nullptr;
  must(cudaGraphInstantiate(&executable, graph.get()));
  return {executable, cudaGraphExecDestroy};
}

}  // namespace cistern::test
