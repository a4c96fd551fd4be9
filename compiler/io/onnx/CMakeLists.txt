# ONNX's package names a target of Protobuf's without finding it.
find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)

tileproof_library(onnx SOURCES
  arithmetic.cpp builder.cpp call.cpp constant_operators.cpp external_data.cpp find_gelu.cpp find_layer_norm.cpp
  folding.cpp idioms.cpp import.cpp inputs.cpp math_operators.cpp move_operators.cpp moves.cpp reader.cpp shapes.cpp
  value.cpp
  PUBLIC tileproof_compiler PRIVATE onnx_proto)

tileproof_tests(onnx SOURCES tests/files_test.cpp tests/idioms_test.cpp tests/node_test.cpp tests/operators_test.cpp
  LIBRARIES tileproof_onnx tileproof_interp tileproof_sim)
