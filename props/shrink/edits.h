// Ways to make a program smaller. An edit may leave it malformed, unsafe or no smaller: the shrinker sorts that out.
#pragma once

#include "compiler/ir/program.h"

namespace tileproof {

/// An edit changes the program that its list was made for. The boldest come first.
using TileEdit = std::function<void(TileProgram&)>;
using GraphEdit = std::function<void(Graph&)>;

/// Edits that remove steps, sends and outputs. `focus` names the buffer in which the fault showed, if that is known.
std::vector<TileEdit> step_edits(const TileProgram& program, const std::string& focus);

/// Edits that keep only the steps around the first one that `other` lacks, the narrowest first.
std::vector<TileEdit> difference_edits(const TileProgram& program, const TileProgram& other);

/// A step, and the buffer that it writes.
struct Write {
  std::size_t step = 0;
  BufferId buffer{};
};

/// The first write of `program` that `other` does not have, word for word.
std::optional<Write> first_own_write(const TileProgram& program, const TileProgram& other);

/// Edits that simplify what is left: spans, buffers, ports, tiles and the machine.
std::vector<TileEdit> detail_edits(const TileProgram& program);

std::vector<GraphEdit> graph_edits(const Graph& graph);

/// The target after the edit that turned `source` into `edited`: without the steps, sends and ports that the two
/// programs had in common and the source lost, and with the ports that it gained. Throws InputError if the source
/// lost all the steps that were its own, since the two would then differ for a new reason.
TileProgram follow_edit(const TileProgram& source, const TileProgram& edited, TileProgram target);

}  // namespace tileproof
