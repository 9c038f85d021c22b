set(wrapped _ZN7cistern6detail16read_key_outlineERNS0_10ByteSourceERKSt8optionalINS_10ParametersEE)
add_library(toy_keys OBJECT toy_keys.cpp)
cistern_target_defaults(toy_keys)
target_compile_definitions(toy_keys PRIVATE CISTERN_WRAPPED="${wrapped}")
target_link_libraries(toy_keys PUBLIC cistern::cistern)
target_link_options(toy_keys INTERFACE LINKER:--wrap=${wrapped})
# The linker wraps only calls from another unit.
set_source_files_properties(${PROJECT_SOURCE_DIR}/backend/files/key_reader.cpp
  TARGET_DIRECTORY cistern PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set(examples ${PROJECT_SOURCE_DIR}/examples)
foreach(source IN ITEMS compare_keys.cpp ${examples}/10_token.cpp ${examples}/11_auction.cpp
    ${examples}/12_token.c)
  cmake_path(GET source STEM name)
  add_executable(service_${name} ${source})
  cistern_target_defaults(service_${name})
  target_link_libraries(service_${name} PRIVATE toy_keys)
endforeach()

# The other side of these tests is examples/service-client, on the published tfhe crate.
find_program(CISTERN_CARGO cargo)
if(NOT CISTERN_CARGO)
  add_test(NAME service_client COMMAND ${CMAKE_COMMAND} -E echo "Skipped: needs Rust 1.91.")
  set_tests_properties(service_client PROPERTIES LABELS rust SKIP_REGULAR_EXPRESSION Skipped)
  return()
endif()

# scripts/lint_rust.sh uses the same folder, so that the crate is compiled once.
set(target_folder ${PROJECT_BINARY_DIR}/service-client)

function(add_service_tests size profile folder label)
  set(client service_client/${size})
  add_test(NAME ${client}/build COMMAND ${CISTERN_CARGO} build --quiet --profile ${profile}
    --manifest-path ${examples}/service-client/Cargo.toml
    --target-dir ${target_folder})
  # The cost has it start first, since it takes longest.
  set_tests_properties(${client}/build PROPERTIES
    LABELS ${label} FIXTURES_SETUP ${client} TIMEOUT 3600 COST 1000)
  foreach(kind IN LISTS ARGN)
    add_test(NAME ${client}/${kind} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/service_test.sh
      ${PROJECT_BINARY_DIR} ${target_folder}/${folder}/service-client ${size} ${kind})
    set_tests_properties(${client}/${kind} PROPERTIES
      LABELS ${label} FIXTURES_REQUIRED ${client} TIMEOUT 3600 COST 900)
  endforeach()
endfunction()

add_service_tests(toy dev debug rust classic_2_2 multibit4_2_2)
add_service_tests(real release release rust-long classic_2_2)
