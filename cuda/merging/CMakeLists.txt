target_sources(cistern PRIVATE doors.cpp)
