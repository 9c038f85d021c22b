target_sources(cistern_memory PRIVATE
  device/cuda_device.cpp
  device/cuda_heap.cpp
  device/runtime.cpp)

target_sources(cistern PRIVATE
  bootstrap/classic_bulk.cu
  bootstrap/classic_groups.cu
  bootstrap/classic_pair.cu
  bootstrap/classic_single.cu
  bootstrap/convert_key.cu
  bootstrap/general.cu
  bootstrap/multi_bit_bulk.cu
  bootstrap/multi_bit_pair.cu
  cuda_kernels.cpp
  fft/device_twiddles.cpp
  keyswitch/general.cu
  keyswitch/tensor.cu)

# The static runtime lets one binary start on machines with and without a GPU driver.
foreach(target IN ITEMS cistern_memory cistern)
  target_compile_definitions(${target} PRIVATE CISTERN_WITH_CUDA)
  target_link_libraries(${target} PRIVATE CUDA::cudart_static)
endforeach()
