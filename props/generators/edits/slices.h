// Ways to keep a part of a tile program, with the host standing in for the rest.
#pragma once

#include <set>
#include <span>

#include "compiler/ir/step_queries.h"
#include "props/generators/edits/edits.h"

namespace tileproof {

/// The spans of a step, with the written ones first: one list for each send, and none for a kernel.
std::vector<std::vector<Span*>> spans_by_transfer(Step& step);

std::set<BufferId> roots_of(const TileProgram& program, const std::vector<Port>& ports);
std::set<BufferId> written_roots(const TileProgram& program, std::span<const Step> steps);
void drop_ports_of(const TileProgram& program, std::vector<Port>& ports, BufferId root);
/// A port for each shard, under its buffer's name.
void split_ports(const TileProgram& program, std::vector<Port>& ports);

/// A copy on one tile, a send between two.
Step transfer(const TileProgram& program, const Span& to, const Span& from);

/// What the host writes in place of the steps that go. A fault that lets junk through needs junk in the padding.
enum class Feeding { Nothing, Everything, LogicalElements };

/// Lets the host write these buffers, so that what read them stays free of junk.
void feed(TileProgram& program, const std::set<BufferId>& roots, Feeding feeding = Feeding::Everything);

/// Drops each `keep` of a buffer that no step and no output touches, or that the host now writes.
void drop_idle_keeps(TileProgram& program);

/// Drops those, and the shards of inputs and parameters that no step and no output touches, by name or by address.
void drop_idle_inputs(TileProgram& program, const std::set<BufferId>& spared = {});

/// Keeps only the steps that feed `roots`, and that are at most `depth` kernels away from them. An input that lies
/// under a remaining buffer stays, since it is that buffer's stale data.
void slice(TileProgram& program, const std::set<BufferId>& roots, int depth);

/// Makes one buffer the only output, keeping its promise if it had one.
void observe_only(TileProgram& program, BufferId buffer);

/// The edit that observes only this buffer, and slices the program to it.
TileEdit slice_edit(BufferId buffer, int depth);

/// Keeps the steps that touch one tile, and no output. The host writes what they read of other tiles. Every byte
/// of the tile is then junk, stale or fresh at each step just as it was.
void keep_tile(TileProgram& program, Tile tile);

/// For each buffer of the tile that a step writes, in their order: the edit that ends the program there and observes
/// it.
std::vector<TileEdit> ending_edits(const TileProgram& program, Tile tile);

}  // namespace tileproof
