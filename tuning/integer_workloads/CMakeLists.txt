target_sources(cistern_tuning PRIVATE integer_work.cpp workloads.cpp)
