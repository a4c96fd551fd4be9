# find_package(tileproof) gives tileproof::tileproof, tileproof::plugin and tileproof::verify.
include(CMakeFindDependencyMacro)

find_dependency(fmt)
find_dependency(hwy)
find_dependency(rapidcheck)
find_dependency(Threads)
find_dependency(PkgConfig)
pkg_check_modules(Z3 QUIET IMPORTED_TARGET z3)
if(NOT Z3_FOUND)
  set(tileproof_FOUND FALSE)
  set(tileproof_NOT_FOUND_MESSAGE "tileproof needs Z3, which pkg-config does not find. Debian has it as libz3-dev.")
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/tileproof-targets.cmake)
