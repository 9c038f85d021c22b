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
  comparison_output.cpp
  encrypted_work.cpp
  formats.cpp
  info_command.cpp
  mixed_workload.cpp
  program.cpp
  summary.cpp)
cistern_target_defaults(cistern_tuning)
target_compile_definitions(cistern_tuning PRIVATE CISTERN_VERSION="${PROJECT_VERSION}")
target_link_libraries(cistern_tuning
  PUBLIC cistern nlohmann_json::nlohmann_json
  PRIVATE Boost::program_options)

add_executable(cistern_program main.cpp)
cistern_target_defaults(cistern_program)
set_target_properties(cistern_program PROPERTIES OUTPUT_NAME cistern)
target_link_libraries(cistern_program PRIVATE cistern_tuning)

# Temporary wiring while the commands are written.
foreach(folder IN ITEMS eval integer_workloads)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
