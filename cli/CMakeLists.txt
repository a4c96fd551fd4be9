find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

tileproof_sources(sources . shared)
add_executable(tileproof ${sources})
target_link_libraries(tileproof PRIVATE tileproof_onnx tileproof_jobs CLI11::CLI11)
target_compile_definitions(tileproof PRIVATE TILEPROOF_VERSION="${PROJECT_VERSION}")
set_target_properties(tileproof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Programs are made of many small vectors, and glibc's allocator takes a third of a campaign. A sanitizer brings its own.
find_library(TILEPROOF_TCMALLOC tcmalloc_minimal)
if(TILEPROOF_TCMALLOC AND NOT TILEPROOF_SANITIZE)
  target_link_libraries(tileproof PRIVATE ${TILEPROOF_TCMALLOC})
endif()
# Mostly library templates, slow to optimise and run once. At -O0, the linker would give its copies of the standard
# library's functions to all the other code too.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O1)
tileproof_source_options(tileproof)
tileproof_unity(tileproof)

file(RELATIVE_PATH data_from_binary ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/tileproof)
set_source_files_properties(shared/installed.cpp PROPERTIES
  COMPILE_DEFINITIONS TILEPROOF_DATA_FROM_BINARY="${data_from_binary}")

if(TILEPROOF_SANITIZE STREQUAL "address")
  add_executable(fuzz_readers fuzz/readers.cpp)
  target_link_libraries(fuzz_readers PRIVATE tileproof_onnx tileproof_jobs -fsanitize=fuzzer)
  tileproof_source_options(fuzz_readers)
endif()

tileproof_tests(cli LIBRARIES tileproof_onnx tileproof_interp nlohmann_json::nlohmann_json
  SLOW *Mlp* Night.* Since.* Usage.EachCommand* Either/* Cli.ARuleRuns* Cli.ACampaign* Cli.ProvingAPass*
    Limits.ARuleWhose* Claims.* Mlir* Six/* Four/* GraphPass.RunsInEach*)
if(TILEPROOF_TESTS)
  target_compile_definitions(cli_tests PRIVATE TILEPROOF_BINARY="$<TARGET_FILE:tileproof>")
  add_dependencies(cli_tests tileproof)
endif()
