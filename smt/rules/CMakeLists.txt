tileproof_library(rules SOURCES
  arithmetic.cpp concrete.cpp encoding.cpp instances.cpp lemmas.cpp order_lemmas.cpp polynomial.cpp rule_prover.cpp
  PUBLIC tileproof_ir PRIVATE tileproof_kernels tileproof_solver)

tileproof_tests(rules
  SOURCES tests/apply_rule_test.cpp tests/lemmas_test.cpp tests/rule_prover_test.cpp
  LIBRARIES tileproof_rules tileproof_compiler tileproof_interp)
