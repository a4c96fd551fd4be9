find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

tileproof_library(sim FOLDERS . kernels page PUBLIC tileproof_compiler
  PRIVATE hwy::hwy Threads::Threads $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
tileproof_vectorise(tileproof_sim)

tileproof_embed(tileproof_sim HEADER sim/page/files.h NAMESPACE tileproof::sim::page FILES
  kHtml page/profile.html
  kStyle page/profile.css
  kDataScript page/data.js
  kChartScript page/chart.js
  kControlScript page/controls.js
  kPageScript page/page.js)

tileproof_tests(sim LIBRARIES tileproof_sim tileproof_interp
  SLOW ProfilePage.*)

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(OPENBLAS QUIET IMPORTED_TARGET openblas)
endif()
if(OPENBLAS_FOUND)
  add_executable(bench_sim EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/ci/bench_sim.cpp)
  target_link_libraries(bench_sim PRIVATE tileproof_cases tileproof_sim PkgConfig::OPENBLAS)
  set_target_properties(bench_sim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  tileproof_source_options(bench_sim)
endif()
