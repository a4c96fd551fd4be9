# An old ONNX package names a target of Protobuf's without finding it. A new Protobuf needs Abseil, which only its own
# package knows, and an old one has no package.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()
find_package(ONNX REQUIRED)

tileproof_library(onnx FOLDERS . PUBLIC tileproof_compiler
  PRIVATE $<IF:$<TARGET_EXISTS:ONNX::onnx_proto>,ONNX::onnx_proto,onnx_proto> protobuf::libprotobuf)

tileproof_tests(onnx LIBRARIES tileproof_onnx tileproof_interp tileproof_sim
  SLOW *.ADamagedFile*)
if(TILEPROOF_TESTS)
  set(TILEPROOF_ONNX_DATA /usr/share/libonnx-testdata/data CACHE PATH "ONNX's test data, with the folder `node`")
  target_compile_definitions(onnx_tests PRIVATE TILEPROOF_ONNX_DATA="${TILEPROOF_ONNX_DATA}")
endif()
