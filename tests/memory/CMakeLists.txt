target_sources(cistern_tests PRIVATE
  policy_test.cpp
  pool_test.cpp
  pressure_test.cpp)
