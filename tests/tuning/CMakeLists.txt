target_sources(cistern_tests PRIVATE
  fit_test.cpp
  program_test.cpp
  trace_commands_test.cpp
  trace_test.cpp
  workload_test.cpp)
