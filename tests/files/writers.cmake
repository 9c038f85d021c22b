# Shared by the tests and the benchmarks, either of which may be built alone.
include_guard(GLOBAL)
add_library(cistern_file_writers STATIC ${CMAKE_CURRENT_LIST_DIR}/writers.cpp)
cistern_target_defaults(cistern_file_writers)
target_link_libraries(cistern_file_writers PUBLIC cistern)
