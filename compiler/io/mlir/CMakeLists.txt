tileproof_library(mlir FOLDERS . PUBLIC tileproof_compiler)

tileproof_tests(mlir LIBRARIES tileproof_outside SLOW Files/*)
