# The reference runs millions of plans in the clear, so it is optimised, unlike the tests.
find_package(Boost CONFIG REQUIRED)
add_library(cistern_integer_reference STATIC clear_check.cpp reference.cpp)
cistern_target_defaults(cistern_integer_reference)
target_compile_options(cistern_integer_reference PRIVATE -O2)
target_link_libraries(cistern_integer_reference PRIVATE cistern Boost::headers)

target_sources(cistern_tests PRIVATE encrypted_test.cpp integer_test.cpp)
target_link_libraries(cistern_tests PRIVATE cistern_integer_reference)
