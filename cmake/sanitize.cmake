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
add_compile_options(${sanitizers} -O1 -gline-tables-only -fno-omit-frame-pointer)
add_link_options(${sanitizers})

# Coverage guides the fuzzers and slows whatever has it, so only the readers do.
function(tileproof_cover_readers)
  foreach(reader ir mlir onnx)
    target_compile_options(tileproof_${reader} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  set_source_files_properties(compiler/io/npy.cpp props/campaign/pool.cpp props/campaign/record.cpp
    props/cases/case_file.cpp DIRECTORY compiler props PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endfunction()
if(TILEPROOF_SANITIZE STREQUAL "address")
  cmake_language(DEFER CALL tileproof_cover_readers)
endif()
