find_package(Boost REQUIRED)

tileproof_library(validate FOLDERS . blame labels obligations values walk
  PUBLIC tileproof_ir PRIVATE tileproof_kernels tileproof_solver $<BUILD_INTERFACE:Boost::headers>)

tileproof_tests(validate LIBRARIES tileproof_validate tileproof_solver tileproof_generators
  SLOW *OnRandom*)
