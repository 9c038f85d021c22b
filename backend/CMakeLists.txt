find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(nlohmann_json 3.10 REQUIRED)

# The devices and the pool. They know nothing of TFHE.
add_library(cistern_memory STATIC
  device/counting_device.cpp
  device/device.cpp
  device/host_device.cpp
  device/host_queue.cpp
  memory/block_supply.cpp
  memory/block_table.cpp
  memory/cache_set.cpp
  memory/free_tracker.cpp
  memory/overrun_guard.cpp
  memory/policy.cpp
  memory/policy_file.cpp
  memory/pool.cpp
  memory/pool_core.cpp
  memory/pool_graphs.cpp
  memory/pool_growth.cpp
  memory/pool_parking.cpp
  memory/pool_upkeep.cpp
  memory/reclaimer.cpp
  memory/size_classes.cpp
  memory/sizing.cpp
  memory/statistics_log.cpp
  memory/stream.cpp
  memory/trace_recorder.cpp
  support/bytes.cpp
  support/files.cpp
  support/parallel.cpp
  support/process.cpp
  support/profiling.cpp
  support/text.cpp)
cistern_target_defaults(cistern_memory)
target_include_directories(cistern_memory PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_features(cistern_memory INTERFACE cxx_std_20)
target_link_libraries(cistern_memory PRIVATE Threads::Threads ${CMAKE_DL_LIBS}
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
if(CISTERN_NVTX_INCLUDE_DIR)
  target_compile_definitions(cistern_memory PRIVATE CISTERN_WITH_NVTX)
  target_include_directories(cistern_memory SYSTEM PRIVATE ${CISTERN_NVTX_INCLUDE_DIR})
endif()
add_library(cistern::memory ALIAS cistern_memory)

add_library(cistern STATIC
  context/context.cpp
  context/operand_checks.cpp
  context/warm_up.cpp
  fft/host_fft.cpp
  fft/twiddles.cpp
  host/host_bootstrap.cpp
  host/host_kernels.cpp
  host/host_keyswitch.cpp
  scheme/ciphertexts.cpp
  scheme/encryption.cpp
  scheme/key_generation.cpp
  scheme/keys.cpp
  scheme/lookup_table.cpp
  scheme/noise_model.cpp
  scheme/parameter_sets.cpp
  scheme/parameters.cpp
  scheme/random_stream.cpp
  scheme/secret_memory.cpp)
cistern_target_defaults(cistern)
target_link_libraries(cistern PUBLIC cistern_memory PRIVATE OpenSSL::Crypto)
add_library(cistern::cistern ALIAS cistern)

add_subdirectory(integer)
add_subdirectory(files)
add_subdirectory(c_api)
add_subdirectory(tfhe_rs)
