# Each example checks its own result, so the tests run them. Status 77 means that it needs a GPU.
function(add_example source library)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  cistern_target_defaults(example_${name})
  target_link_libraries(example_${name} PRIVATE ${library})
  add_test(NAME example_${name} COMMAND example_${name})
  set_tests_properties(example_${name} PROPERTIES LABELS example SKIP_RETURN_CODE 77)
endfunction()

add_example(1_first_bootstrap.cpp cistern::cistern)
if(CISTERN_HAS_CUDA)
  add_example(8_thrust_scans.cu cistern::memory)
endif()
