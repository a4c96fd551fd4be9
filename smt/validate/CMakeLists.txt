tileproof_library(validate SOURCES
  assembly.cpp attention_labels.cpp
  blame.cpp disjointness.cpp dots.cpp finite_values.cpp graph_labels.cpp history.cpp interface.cpp interner.cpp
  kernel_labels.cpp labels.cpp leaves.cpp orders.cpp prover.cpp regions.cpp rows.cpp static_rules.cpp store.cpp
  survival.cpp terms.cpp tile_walk.cpp validator.cpp witnesses.cpp
  generic_trip.cpp induction.cpp
  PUBLIC tileproof_ir PRIVATE tileproof_kernels tileproof_solver)

tileproof_tests(validate
  SOURCES tests/safety_test.cpp tests/refinement_test.cpp tests/agreement_test.cpp tests/induction_test.cpp
  LIBRARIES tileproof_validate tileproof_kernels tileproof_interp)
