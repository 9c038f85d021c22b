target_sources(cistern PRIVATE
  arithmetic.cpp
  carries.cpp
  circuit.cpp
  compiled_plans.cpp
  device_group.cpp
  expression.cpp
  logic.cpp
  numbers.cpp
  plan.cpp
  schedule.cpp)

if(CISTERN_HAS_CUDA)
  target_sources(cistern PRIVATE ${PROJECT_SOURCE_DIR}/cuda/linear/linear.cu)
endif()
