// The text of programs. Printing a well-formed program and parsing the result gives the same value.
#pragma once

#include "compiler/ir/program.h"

namespace tileproof {

struct Position {
  int line = 1;
  int column = 1;
};

/// Where each statement of a parsed program stands in its file.
struct SourceMap {
  std::string file{};
  std::map<Defect::Site, std::vector<Position>> positions{};

  /// `file:line:column`.
  std::string locate(Defect::Site site, std::size_t index) const;
};

/// Each returns a well-formed program, or throws InputError with `file:line:column` and the cause.
Program parse_program(std::string_view text, std::string_view file = "<text>", SourceMap* map = nullptr);
Graph parse_graph(std::string_view text, std::string_view file = "<text>", SourceMap* map = nullptr);
TileProgram parse_tile_program(std::string_view text, std::string_view file = "<text>", SourceMap* map = nullptr);

/// Whether the text of a well-formed program parses to its equal. Throws InputError if it does not parse.
bool round_trips(const Graph& graph);
bool round_trips(const TileProgram& program);

std::string to_text(const Program& program);
std::string to_text(const Graph& graph);
std::string to_text(const TileProgram& program);

std::string to_text(ElementType element);
std::string to_text(const TensorType& type);
std::string to_text(const TileProgram& program, const Span& span);

/// One statement, with no final newline. An exchange takes several lines.
std::string to_text(const TileProgram& program, const Step& step);

}  // namespace tileproof
