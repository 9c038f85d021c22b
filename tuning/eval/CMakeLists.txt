target_sources(cistern_tuning PRIVATE eval_command.cpp lut_computation.cpp)
