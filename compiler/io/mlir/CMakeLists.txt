tileproof_library(mlir FOLDERS . PUBLIC tileproof_compiler)
