find_package(Threads REQUIRED)

add_subdirectory(ir)
add_subdirectory(target)
add_subdirectory(kernels)

tileproof_library(compiler FOLDERS analysis cost driver io lower passes/graph passes/rules passes/source passes/tile plan
  PUBLIC tileproof_kernels PRIVATE Threads::Threads)

tileproof_embed(tileproof_compiler HEADER compiler/cost/audit.h NAMESPACE tileproof FILES
  kHardwareMeasurements cost/hardware.csv)

tileproof_embed_rules(tileproof_compiler compiler/passes/tile/coalesce_copies.h kCoalesceCopiesRules coalesce-copies)
tileproof_embed_rules(tileproof_compiler compiler/passes/tile/merge_fills.h kMergeFillsRules merge-fills)

add_subdirectory(io/mlir)
add_subdirectory(io/onnx)

tileproof_tests(compiler LIBRARIES tileproof_compiler
  SLOW Mlp.* *TheMlp* Tables.OfAPlan* StridedCopies.* Matmuls.That*)
