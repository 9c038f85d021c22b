cmake_minimum_required(VERSION 3.22)
project(Cistern VERSION 0.1.0 DESCRIPTION "A TFHE backend for CUDA" LANGUAGES CXX)

option(CISTERN_WITH_CUDA "Build the CUDA device, if nvcc is found" ON)
option(CISTERN_BUILD_PROGRAM "Build the cistern program" ${PROJECT_IS_TOP_LEVEL})
option(CISTERN_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(CISTERN_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(CISTERN_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

include(cmake/cuda.cmake)
include(cmake/target_defaults.cmake)

add_subdirectory(backend)
if(CISTERN_HAS_CUDA)
  add_subdirectory(cuda)
endif()
