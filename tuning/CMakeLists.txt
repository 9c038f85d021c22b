# Static, so that the program runs on machines without Boost.
if(NOT DEFINED Boost_USE_STATIC_LIBS)
  set(Boost_USE_STATIC_LIBS ON)
endif()
find_package(Boost CONFIG REQUIRED COMPONENTS program_options)
find_package(nlohmann_json 3.10 REQUIRED)

add_library(cistern_tuning STATIC
  bench_command.cpp
  bootstrap_workload.cpp
  command_line.cpp
  comparison.cpp
  contest.cpp
  encrypted_work.cpp
  fit/headroom.cpp
  fit/judge.cpp
  fit/range_peaks.cpp
  fit/tuner.cpp
  formats.cpp
  info_command.cpp
  mixed_workload.cpp
  policy_list.cpp
  program.cpp
  replay_comparison.cpp
  report/chart.cpp
  report/page.cpp
  report/plots.cpp
  results.cpp
  summary.cpp
  trace/replay.cpp
  trace/spreadsheet.cpp
  trace/trace_reader.cpp
  trace_commands.cpp
  workload.cpp)
cistern_target_defaults(cistern_tuning)
# Most of this only formats results, and optimising that further just slows the build.
target_compile_options(cistern_tuning PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(fit/range_peaks.cpp trace/replay.cpp trace/spreadsheet.cpp
  trace/trace_reader.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
set(toolchain "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
if(CISTERN_HAS_CUDA)
  string(APPEND toolchain " and CUDA ${CMAKE_CUDA_COMPILER_VERSION}")
endif()
target_compile_definitions(cistern_tuning PRIVATE
  CISTERN_VERSION="${PROJECT_VERSION}" CISTERN_TOOLCHAIN="${toolchain}")
target_link_libraries(cistern_tuning
  PUBLIC cistern nlohmann_json::nlohmann_json
  PRIVATE Boost::program_options)

add_executable(cistern_program main.cpp)
cistern_target_defaults(cistern_program)
set_target_properties(cistern_program PROPERTIES OUTPUT_NAME cistern)
target_link_libraries(cistern_program PRIVATE cistern_tuning)

add_subdirectory(eval)
add_subdirectory(integer_workloads)
