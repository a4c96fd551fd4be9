find_package(hwy REQUIRED)
find_package(Threads REQUIRED)

tileproof_library(sim SOURCES
  bound_call.cpp fill_fixture.cpp host_memory.cpp profile.cpp schedule.cpp simulator.cpp sram.cpp thread_pool.cpp
  kernels/gelu.cpp kernels/moves.cpp kernels/vector_kernels.cpp
  page/activity.cpp page/sram_use.cpp
  PUBLIC tileproof_compiler
  PRIVATE hwy::hwy Threads::Threads)

tileproof_embed(tileproof_sim HEADER sim/page/files.h NAMESPACE tileproof::sim::page FILES
  kHtml page/profile.html
  kStyle page/profile.css
  kDataScript page/data.js
  kChartScript page/chart.js
  kControlScript page/controls.js
  kPageScript page/page.js)

tileproof_tests(sim SOURCES tests/agreement_test.cpp tests/profile_test.cpp tests/simulator_test.cpp
  LIBRARIES tileproof_sim tileproof_interp)
