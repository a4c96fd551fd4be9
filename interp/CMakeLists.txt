find_package(Boost REQUIRED)

tileproof_library(interp SOURCES
  numbers.cpp arithmetic.cpp row_arithmetic.cpp orders.cpp offset_table.cpp host.cpp
  address_map.cpp collisions.cpp static_faults.cpp step_faults.cpp
  kernels.cpp kernel_attention.cpp kernel_convert.cpp kernel_elementwise.cpp kernel_gemm.cpp kernel_reduce_pack.cpp
  kernel_rows.cpp
  run.cpp tile_interpreter.cpp trace.cpp
  graph_attention.cpp graph_evaluator.cpp graph_ops.cpp graph_rows.cpp graph_sums.cpp
  exact.cpp exact_gelu.cpp
  PUBLIC tileproof_ir PRIVATE tileproof_target $<BUILD_INTERFACE:Boost::headers>)

# At -O2, g++ does not vectorise a loop whose length it does not know.
set_source_files_properties(arithmetic.cpp PROPERTIES COMPILE_OPTIONS -O3)

tileproof_tests(interp
  SOURCES tests/numbers_test.cpp tests/geometry_test.cpp tests/faults_test.cpp tests/execution_test.cpp
    tests/graph_test.cpp tests/f8_test.cpp tests/rows_test.cpp tests/gelu_bound_test.cpp
  LIBRARIES tileproof_interp Boost::headers)
