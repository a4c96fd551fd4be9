add_subdirectory(ir)
add_subdirectory(target)
add_subdirectory(kernels)

tileproof_library(compiler SOURCES
  cost/timeline.cpp
  PUBLIC tileproof_kernels)
