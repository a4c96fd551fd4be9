# A project of your own: one pass, built as a plugin and verified in its GoogleTest suite.
cmake_minimum_required(VERSION 3.25)
project(my_pass LANGUAGES CXX)

set(TILEPROOF_GIT_URL "" CACHE STRING "Fetch and build tileproof from here, in place of an installed one")
set(TILEPROOF_GIT_TAG main CACHE STRING "The commit, tag or branch to fetch")
if(TILEPROOF_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(tileproof GIT_REPOSITORY ${TILEPROOF_GIT_URL} GIT_TAG ${TILEPROOF_GIT_TAG})
  FetchContent_MakeAvailable(tileproof)
else()
  find_package(tileproof 0.1 REQUIRED)
endif()

add_library(my_pass OBJECT my_pass.cpp)
set_target_properties(my_pass PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(my_pass PUBLIC tileproof::plugin)

add_library(my_plugin MODULE)
target_link_libraries(my_plugin PRIVATE my_pass)

find_package(GTest REQUIRED)
include(GoogleTest)
enable_testing()

add_executable(my_pass_test my_pass_test.cpp)
target_link_libraries(my_pass_test PRIVATE my_pass tileproof::verify GTest::gtest_main)
gtest_discover_tests(my_pass_test)

add_test(NAME MyPlugin.PassesACampaign
  COMMAND tileproof::tileproof verify --seed 1 --cases 20 --family zero-ranges --after lower
    --plugin $<TARGET_FILE:my_plugin>)
