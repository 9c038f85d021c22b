target_sources(cistern PRIVATE cuda_kernels.cpp)
foreach(folder IN ITEMS device fft merging dispatch linear keyswitch bootstrap)
  add_subdirectory(${folder})
endforeach()

# The static runtime lets one binary start on machines with and without a GPU driver.
foreach(target IN ITEMS cistern_memory cistern)
  target_compile_definitions(${target} PRIVATE CISTERN_WITH_CUDA)
  target_link_libraries(${target} PRIVATE CUDA::cudart_static)
endforeach()
