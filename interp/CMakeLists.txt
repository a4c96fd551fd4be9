find_package(Boost REQUIRED)

tileproof_library(interp FOLDERS . exact graph kernels numbers tile
  PUBLIC tileproof_ir PRIVATE tileproof_target $<BUILD_INTERFACE:Boost::headers>)
tileproof_vectorise(tileproof_interp)

tileproof_tests(interp LIBRARIES tileproof_interp Boost::headers
  SLOW GeluBound.*)
