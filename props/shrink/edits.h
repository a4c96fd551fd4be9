// Ways to make a program smaller. An edit may leave it malformed, unsafe or no smaller: the shrinker sorts that out.
#pragma once

#include "compiler/ir/program.h"

namespace tileproof {

/// An edit changes the program that its list was made for. The boldest come first.
using TileEdit = std::function<void(TileProgram&)>;
using GraphEdit = std::function<void(Graph&)>;

/// Edits that remove steps, sends and outputs. `focus` names the buffer in which the fault showed, if that is known.
std::vector<TileEdit> step_edits(const TileProgram& program, const std::string& focus);

/// Edits that simplify what is left: spans, buffers, ports, tiles and the machine.
std::vector<TileEdit> detail_edits(const TileProgram& program);

std::vector<GraphEdit> graph_edits(const Graph& graph);

/// The target after the edit that turned `source` into `edited`: without the steps, sends and ports that the two
/// programs had in common and the source lost, and with the ports that it gained.
TileProgram follow_edit(const TileProgram& source, const TileProgram& edited, TileProgram target);

}  // namespace tileproof
