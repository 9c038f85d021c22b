# The libraries are shared and hide what they depend on, so there is nothing else to find.
include(${CMAKE_CURRENT_LIST_DIR}/cistern-targets.cmake)
