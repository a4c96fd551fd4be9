add_subdirectory(ir)
add_subdirectory(target)
add_subdirectory(kernels)

tileproof_library(compiler SOURCES
  cost/audit.cpp cost/timeline.cpp
  driver/pipeline.cpp driver/planning.cpp
  io/files.cpp io/npy.cpp
  lower/emitter.cpp lower/gather.cpp lower/lower.cpp lower/moves.cpp lower/sums.cpp
  passes/coalesce_copies.cpp passes/compose_copies.cpp passes/drop_clears.cpp passes/footprint.cpp
  passes/join_spans.cpp passes/lifetimes.cpp passes/merge_fills.cpp passes/place.cpp
  plan/layouts.cpp plan/matmul_layouts.cpp plan/plan.cpp plan/search.cpp
  PUBLIC tileproof_kernels)

tileproof_embed(tileproof_compiler HEADER compiler/cost/audit.h NAMESPACE tileproof FILES
  kHardwareMeasurements cost/hardware.csv)
