tileproof_library(kernels SOURCES
  byte_set.cpp convert.cpp elementwise.cpp fill.cpp gemm.cpp producers.cpp reduce.cpp softmax.cpp steps.cpp
  strides.cpp transfer.cpp
  PUBLIC tileproof_target)
