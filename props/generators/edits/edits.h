// Ways to make a program smaller. An edit may leave it malformed, unsafe or no smaller: the shrinker sorts that out.
#pragma once

#include "props/cases/case.h"

namespace tileproof {

/// An edit changes the program that its list was made for. The boldest come first.
using TileEdit = std::function<void(TileProgram&)>;
using GraphEdit = std::function<void(Graph&)>;

/// Edits that remove steps, sends and outputs. `focus` names the buffer in which the fault showed, if that is known.
/// `narrowly`, a row is observed with next to none of its neighbours, which may leave the fault with another story.
std::vector<TileEdit> step_edits(const TileProgram& program, const std::string& focus, bool narrowly = false);

/// Edits that put one transfer in place of several steps. The program must have no static fault.
std::vector<TileEdit> bridge_edits(const TileProgram& program);

/// A step, and the buffer that it writes.
struct Write {
  std::size_t step = 0;
  BufferId buffer{};
};

/// The first write of `program` that `other` does not have, word for word.
std::optional<Write> first_own_write(const TileProgram& program, const TileProgram& other);

/// Edits that simplify what is left: spans, buffers, ports, tiles and the machine.
std::vector<TileEdit> detail_edits(const TileProgram& program);

/// Edits that make an extent smaller wherever it occurs. They suit any program.
std::vector<TileEdit> extent_edits(const TileProgram& program);

/// Ports that are all of one buffer follow it when it changes.
void refit_ports(TileProgram& program);

/// Edits of details, each to be made to both programs, which then still differ in the same way.
std::vector<TileEdit> pair_edits(TileProgram source, TileProgram target);

std::vector<GraphEdit> graph_edits(const Graph& graph);

/// Makes this value the only output.
void output_only(Graph& graph, ValueId value);
/// Removes what no output needs. A `next` is needed only for the sake of its carried value.
void remove_dead(Graph& graph);

/// All operands, its own too, go on naming what they named.
void insert_op(Graph& graph, std::size_t position, Op op);

/// The most elements that a slice can take on one axis of an operand of this shape, with its start and step.
std::int64_t longest_slice(const Op& slice, const Shape& from, std::size_t axis);
/// Refits what states its own result to an operand that was `old` and is `now`.
void refit_result(Op& op, const Shape& old, const Shape& now);

/// Every extent of one size, in every source, becomes another. Throws InputError if an operation then has no type.
void replace_extent(Graph& graph, std::int64_t from, std::int64_t to);

std::map<std::string, BufferId> buffers_by_name(const TileProgram& program);

/// Edits the tile program of a case, and removes the buffers that are then unused and not `spared`. A target follows:
/// it loses the steps, sends and ports that the two had in common and the source lost, and gains the source's new ports
/// and views. Throws InputError if the source lost all the steps that were its own, since the two would then differ
/// for a new reason.
void edit_case(Case& content, const TileEdit& edit, const std::vector<Shard>& spared = {});

void unplace(TileProgram& program);
void remove_addresses(Case& content);

/// The program of a case, and its target if it has one.
inline std::vector<Program*> sides_of(Case& content) {
  return content.target ? std::vector{&content.program, &*content.target} : std::vector{&content.program};
}

/// The default machine, with or without its number of tiles, but with the rules and kernels that the program needs.
template <typename Form, bool kKeepsTiles>
void use_usual_machine(Form& program) {
  const Machine& old = program.machine;
  program.machine = {
      .tiles = kKeepsTiles ? old.tiles : Machine{}.tiles, .any_loopback = old.any_loopback, .kernels = old.kernels};
}

// The edits of a whole case, in the order in which shrinking tries them.

/// It throws InputError if it does not apply.
using CaseEdit = std::function<void(Case&)>;

/// `focus` names the buffer in which the fault showed, if that is known.
using EditList = std::vector<CaseEdit> (*)(const Case& content, const std::string& focus);

/// Shrinking goes through these again and again, until none helps. Only then does it try the last.
extern const std::array<EditList, 5> kEditLists;

/// Smaller is simpler. Every accepted edit lowers it, so shrinking ends.
using CaseSize = std::array<std::int64_t, 6>;
CaseSize size_of(const Case& content);

}  // namespace tileproof
