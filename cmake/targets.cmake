# How every library and test program of the project is built.

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
# Inside a project that names no build type, campaigns would otherwise run unoptimised.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  string(APPEND CMAKE_CXX_FLAGS " ${CMAKE_CXX_FLAGS_RELEASE}")
endif()

function(tileproof_source_options target)
  # Engines must agree bit for bit, so the compiler may not fuse a multiplication and an addition by itself.
  # Clang blames the caller of std::stable_sort for a deprecated function inside libstdc++ 12.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -ffp-contract=off
    "$<$<CXX_COMPILER_ID:Clang>:-Wno-sign-conversion;-Wno-deprecated-declarations>"
    $<$<BOOL:${TILEPROOF_WERROR}>:-Werror>)
  target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
endfunction()

# At -O2, g++ does not vectorise a loop whose length it does not know. Nor does it where arithmetic might trap,
# though nothing here turns traps on. Neither option changes a value.
function(tileproof_vectorise target)
  target_compile_options(${target} PRIVATE -ftree-vectorize -fno-trapping-math)
endfunction()

# The sources that lie directly in these folders. A new one is found by the next build, so no list names them.
function(tileproof_sources result)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# tileproof_library(NAME FOLDERS ... [PUBLIC libraries...] [PRIVATE libraries...]) makes tileproof_NAME.
function(tileproof_library name)
  cmake_parse_arguments(ARG "" "" "FOLDERS;PUBLIC;PRIVATE" ${ARGN})
  tileproof_sources(sources ${ARG_FOLDERS})
  add_library(tileproof_${name} STATIC ${sources})
  target_include_directories(tileproof_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(tileproof_${name} PUBLIC fmt::fmt ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  tileproof_source_options(tileproof_${name})
  tileproof_unity(tileproof_${name})
  set_target_properties(tileproof_${name} PROPERTIES EXPORT_NAME internal_${name})
  set_property(GLOBAL APPEND PROPERTY TILEPROOF_LIBRARIES tileproof_${name})
endfunction()

# tileproof_tests(NAME LIBRARIES ... [SLOW patterns...]) makes NAME_tests, one program of the folder `tests`. The tests
# that match a GoogleTest pattern take a second or more, or need a browser. They are labelled slow, and the others quick.
function(tileproof_tests name)
  if(NOT TILEPROOF_TESTS)
    return()
  endif()
  cmake_parse_arguments(ARG "" "" "LIBRARIES;SLOW" ${ARGN})
  tileproof_sources(sources tests)
  add_executable(${name}_tests ${sources})
  tileproof_unity(${name}_tests)
  target_link_libraries(${name}_tests PRIVATE ${ARG_LIBRARIES} tileproof_testing)
  target_compile_definitions(${name}_tests PRIVATE TILEPROOF_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${name}_tests PRIVATE -O0 -ffp-contract=off)
  # The linker keeps the first copy of each inline function that it meets, which should not be an unoptimised one.
  set(first $<TARGET_FILE:tileproof_ir>)
  if(tileproof_jobs IN_LIST ARG_LIBRARIES)
    string(APPEND first ,$<TARGET_FILE:tileproof_validate>)
  endif()
  target_link_options(${name}_tests PRIVATE LINKER:--whole-archive,${first},--no-whole-archive)
  list(JOIN ARG_SLOW ":" slow)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "-${slow}"
    PROPERTIES LABELS quick)
  if(slow)
    # Under some seeds, a test of a rate draws sixteen times as many cases.
    gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "${slow}"
      PROPERTIES LABELS slow TIMEOUT 1800)
  endif()
endfunction()
