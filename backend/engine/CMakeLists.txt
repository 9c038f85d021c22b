target_sources(cistern PRIVATE engine.cpp hardware_queues.cpp work_under_way.cpp)
