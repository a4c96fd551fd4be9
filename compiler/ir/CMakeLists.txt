tileproof_library(ir SOURCES
  common_syntax.cpp graph.cpp graph_defects.cpp graph_parser.cpp graph_printer.cpp graph_types.cpp layout.cpp
  layout_syntax.cpp machine.cpp pattern.cpp rule.cpp rule_syntax.cpp scanner.cpp size_limits.cpp tensor.cpp
  tile_defects.cpp tile_parser.cpp tile_printer.cpp tile_program.cpp)
