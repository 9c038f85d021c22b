target_sources(cistern_tests PRIVATE load_test.cpp)
