set(mock_sources mock_gpu.cpp mock_reservation.cpp schedule.cpp)
add_library(cistern_mock_gpu STATIC ${mock_sources})
cistern_target_defaults(cistern_mock_gpu)
target_link_libraries(cistern_mock_gpu PUBLIC cistern_memory)
target_compile_options(cistern_mock_gpu PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)

set(pool_test_sources
  cap_test.cpp
  load_test.cpp
  many_streams_test.cpp
  mock_capture_test.cpp
  mock_gpu_test.cpp
  policy_test.cpp
  pool_test.cpp
  settings_test.cpp)
target_sources(cistern_tests PRIVATE ${pool_test_sources} process_test.cpp)
target_link_libraries(cistern_tests PRIVATE cistern_mock_gpu)
if(CISTERN_HAS_CUDA)
  target_sources(cistern_tests PRIVATE cuda_graph_test.cpp cuda_stream_test.cpp)
  # CUDA 13 moved libcu++ to where only nvcc looks by itself.
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS APPEND /cccl OUTPUT_VARIABLE cccl)
  target_include_directories(cistern_tests SYSTEM PRIVATE ${cccl})
endif()

# The pool's tests with nothing else of Cistern, which CI builds a second time in Debug.
if(NOT CISTERN_HAS_CUDA)
  add_executable(pool_tests EXCLUDE_FROM_ALL ${pool_test_sources} ../support/gate.cpp)
  cistern_target_defaults(pool_tests)
  target_link_libraries(pool_tests PRIVATE cistern_mock_gpu GTest::gmock_main)
  target_compile_options(pool_tests PRIVATE -O0)
  set_target_properties(pool_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

function(add_pool_program name)
  add_executable(${name} ${ARGN})
  cistern_target_defaults(${name})
  target_link_libraries(${name} PRIVATE cistern_mock_gpu)
endfunction()

function(add_pool_test name label)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 600)
endfunction()

add_pool_program(pool_soak soak.cpp)
add_pool_test(pool_soak host-long pool_soak)

add_pool_program(pool_stress stress.cpp)
target_compile_options(pool_stress PRIVATE -O0)
add_pool_test(pool_schedules_fail_without_waits host pool_stress without_waits)
add_pool_test(pool_schedules host pool_stress schedules 4)
add_pool_test(pool_faults host pool_stress faults 1)
add_pool_test(pool_schedules_at_length host-long pool_stress schedules 200)

# For each sanitizer, the sources that threads share are compiled again as one unit. They take the
# place of the library's objects, and the rest, such as the policy parser, is linked as it is.
file(GLOB shared_sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/backend/device/host_*.cpp
  ${PROJECT_SOURCE_DIR}/backend/memory/*.cpp
  ${PROJECT_SOURCE_DIR}/backend/memory/cache/*.cpp
  ${PROJECT_SOURCE_DIR}/backend/memory/debug/overrun_guard.cpp
  ${PROJECT_SOURCE_DIR}/backend/memory/policy/size_classes.cpp
  ${PROJECT_SOURCE_DIR}/backend/support/process.cpp)
# The library too keeps them in a unit of their own, or the linker would find their symbols twice.
set_source_files_properties(${shared_sources} TARGET_DIRECTORY cistern_memory PROPERTIES
  UNITY_GROUP shared_by_threads)

include(CheckCXXSourceRuns)
foreach(sanitizer IN ITEMS thread address)
  set(CMAKE_REQUIRED_FLAGS -fsanitize=${sanitizer})
  check_cxx_source_runs("int main() {}" CISTERN_HAS_${sanitizer}_SANITIZER)
  if(NOT CISTERN_HAS_${sanitizer}_SANITIZER)
    add_pool_test(pool_under_${sanitizer}_sanitizer host
      ${CMAKE_COMMAND} -E echo "Skipped: -fsanitize=${sanitizer} does not work here")
    set_tests_properties(pool_under_${sanitizer}_sanitizer PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
    continue()
  endif()
  set(program pool_stress_${sanitizer})
  add_pool_program(${program} stress.cpp ${mock_sources} ${shared_sources})
  set_target_properties(${program} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(${program} PRIVATE -O0 -g1 -Wno-subobject-linkage -fsanitize=${sanitizer})
  target_link_options(${program} PRIVATE -fsanitize=${sanitizer})
  add_pool_test(pool_schedules_${sanitizer}_sanitizer host ${program} schedules 2)
  add_pool_test(pool_faults_${sanitizer}_sanitizer host ${program} faults 1)
endforeach()
