# TILEPROOF_SANITIZE=address or thread builds everything under clang's sanitizers, as ci/sanitize does.

set(TILEPROOF_SANITIZE "" CACHE STRING "address (with undefined behaviour and the fuzzers) or thread")
if(NOT TILEPROOF_SANITIZE)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "TILEPROOF_SANITIZE needs clang: configure with -DCMAKE_CXX_COMPILER=clang++-19")
endif()

if(TILEPROOF_SANITIZE STREQUAL "address")
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
elseif(TILEPROOF_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
else()
  message(FATAL_ERROR "TILEPROOF_SANITIZE is address or thread, not '${TILEPROOF_SANITIZE}'")
endif()
add_compile_options(${sanitizers} -gline-tables-only -fno-omit-frame-pointer)
add_link_options(${sanitizers})

# These trees are built from nothing each night, and most of that time would go on the same headers.
add_library(tileproof_precompiled INTERFACE)
target_precompile_headers(tileproof_precompiled INTERFACE
  <algorithm> <chrono> <cmath> <filesystem> <functional> <map> <memory> <optional> <ranges> <set> <span> <string>
  <unordered_map> <variant> <vector> <fmt/format.h> <fmt/ranges.h>)
link_libraries($<BUILD_INTERFACE:tileproof_precompiled>)

function(tileproof_tune_sanitized_parts)
  # The engines do most of the running. Optimising the rest would take longer than it saves.
  target_compile_options(tileproof_interp PRIVATE -O1)
  target_compile_options(tileproof_sim PRIVATE -O1)
  if(TILEPROOF_SANITIZE STREQUAL "address")
    # Coverage guides the fuzzers and slows whatever has it, so only the readers do.
    target_compile_options(tileproof_ir PRIVATE -fsanitize=fuzzer-no-link)
    target_compile_options(tileproof_onnx PRIVATE -fsanitize=fuzzer-no-link)
    set_source_files_properties(compiler/io/npy.cpp props/cases/case_file.cpp DIRECTORY compiler props
      PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link SKIP_PRECOMPILE_HEADERS ON)
  endif()
endfunction()
cmake_language(DEFER CALL tileproof_tune_sanitized_parts)
