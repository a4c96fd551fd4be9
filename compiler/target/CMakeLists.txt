tileproof_library(target SOURCES memory_rules.cpp PUBLIC tileproof_ir)
