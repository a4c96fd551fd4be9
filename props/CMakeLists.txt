find_package(Boost REQUIRED)
find_package(nlohmann_json REQUIRED)
# Its package changed the name of its target, and not every system has the package.
find_path(TILEPROOF_UTF8CPP utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

# Each folder is a library, and uses only those above it.
#
#   process     the one way to run a child process, and the one pool of workers
#   findings    what a check comes to, and its stored form
#   cases       a case, its file, and the values that it is tested on
#   generators  each family as a RapidCheck generator, whose shrinks are the program edits of edits/. growth/ has the
#               edits of walks
#   oracles     the checks after each pass
#   shrink      walks those shrinks, and keeps to one fault
#   outside     commands, plugins and mlir-opt as passes, and which of their code runs
#   search      walks, the shapes of rewrites, and what they add up to
#   campaign    campaigns, their folders, what one night hands on to the next, and the corpus
#   mutants     planted faults, to measure the verifier
#   report      text, JSON, JUnit and the page
#   jobs        what each command does, and how it reaches its verdict. api/ offers that to other projects
tileproof_library(process FOLDERS process
  PUBLIC tileproof_compiler PRIVATE tileproof_solver $<BUILD_INTERFACE:Boost::headers>)
tileproof_library(findings FOLDERS findings
  PUBLIC tileproof_process $<BUILD_INTERFACE:Boost::headers> PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
tileproof_library(cases FOLDERS cases PUBLIC tileproof_findings tileproof_interp)
tileproof_library(generators FOLDERS generators generators/edits generators/growth PUBLIC tileproof_cases tileproof_mlir
  rapidcheck)
tileproof_library(oracles FOLDERS oracles PUBLIC tileproof_generators tileproof_sim tileproof_validate)
tileproof_library(shrink FOLDERS shrink PUBLIC tileproof_oracles)
tileproof_library(outside FOLDERS outside
  PUBLIC tileproof_shrink PRIVATE ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
tileproof_library(search FOLDERS search PUBLIC tileproof_outside)
tileproof_library(campaign FOLDERS campaign
  PUBLIC tileproof_search PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
tileproof_library(mutants FOLDERS mutants PUBLIC tileproof_campaign)
tileproof_library(report FOLDERS report PUBLIC tileproof_mutants $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_include_directories(tileproof_report SYSTEM PRIVATE ${TILEPROOF_UTF8CPP})
tileproof_library(jobs FOLDERS jobs PUBLIC tileproof_report PRIVATE tileproof_rules)

add_executable(bench_scaling EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/ci/bench_scaling.cpp)
target_link_libraries(bench_scaling PRIVATE tileproof_jobs)
set_target_properties(bench_scaling PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
tileproof_source_options(bench_scaling)

tileproof_tests(props LIBRARIES tileproof_jobs tileproof_solver
  SLOW Campaign.* Feedback.APlugin* Feedback.AServer* Mishaps.* Mutants.* Pairs.* Walks.* Growth.* Starts.*
    ExactArithmetic.* Formulas.Every* PaddingPasses.* Generators.Reach*)
if(TILEPROOF_TESTS)
  # It loads plugins, as the binary does.
  set_target_properties(props_tests PROPERTIES ENABLE_EXPORTS ON)
endif()
