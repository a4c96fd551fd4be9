cmake_minimum_required(VERSION 3.25)
project(tileproof VERSION 0.1.0 LANGUAGES CXX)

option(TILEPROOF_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TILEPROOF_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/targets.cmake)
find_package(fmt REQUIRED)
if(TILEPROOF_TESTS)
  find_package(GTest REQUIRED)
  include(GoogleTest)
  enable_testing()
endif()

add_subdirectory(compiler)
add_subdirectory(interp)
