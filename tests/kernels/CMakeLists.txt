target_sources(cistern_tests PRIVATE arithmetic_test.cpp bootstrap_test.cpp
  integer_arithmetic_test.cpp kernel_suite.cpp keyswitch_test.cpp narrow_keyswitch_test.cpp
  packing_test.cpp shapes_test.cpp squashing_test.cpp)
if(CISTERN_HAS_CUDA)
  target_sources(cistern_tests PRIVATE dispatch_test.cpp many_callers_test.cpp)
endif()

# A process reads these settings once, so each gets a run of its own.
function(add_run name label filter)
  add_test(NAME ${name} COMMAND cistern_tests --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES LABELS ${label} ENVIRONMENT "${ARGN}"
    SKIP_REGULAR_EXPRESSION "no GPU: ")
endfunction()

add_run(host_in_integers host "Host/Arithmetic.*:Host/OtherShapes.*:Host/Bootstrap*_2_2_gauss*"
  CISTERN_ARITHMETIC=integer)
# The suites of the pool and of its harness do not depend on the kernels.
set(with_kernels
  "Gpu/*-*/Pools.*:*/CudaStreams.*:*/Process.*:*/Settings.*:*/Replay.*:*/CompareOn.*:*/Bench.*:*/Service.*")
add_run(gpu_in_integers gpu ${with_kernels} CISTERN_ARITHMETIC=integer CISTERN_AS_CARD=sm_89)
foreach(card IN ITEMS sm_80 sm_89 sm_120)
  add_run(gpu_as_${card} gpu ${with_kernels} CISTERN_AS_CARD=${card})
endforeach()
