find_package(hwy REQUIRED)
find_package(Threads REQUIRED)

tileproof_library(sim SOURCES
  bound_call.cpp fill_fixture.cpp host_memory.cpp schedule.cpp simulator.cpp sram.cpp thread_pool.cpp
  kernels/gelu.cpp kernels/moves.cpp kernels/vector_kernels.cpp
  PUBLIC tileproof_compiler
  PRIVATE hwy::hwy Threads::Threads)
