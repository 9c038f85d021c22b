# Each example checks its own result, so the tests run them.
function(add_example source library)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  cistern_target_defaults(example_${name})
  target_link_libraries(example_${name} PRIVATE ${library})
  add_test(NAME example_${name} COMMAND example_${name})
  set_tests_properties(example_${name} PROPERTIES LABELS example)
endfunction()

add_example(1_first_bootstrap.cpp cistern::cistern)
