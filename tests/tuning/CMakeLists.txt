target_sources(cistern_tests PRIVATE
  program_test.cpp
  workload_test.cpp)
