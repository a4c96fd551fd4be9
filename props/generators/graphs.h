// The families that are graphs.
#pragma once

#include "compiler/ir/graph.h"

namespace tileproof {

/// Moves between layouts, one after another and fanning out.
Graph draw_copy_chain(const Machine& machine);

/// A sum or a matmul split over K, in any staging, with local, remote and fragmented seeds.
Graph draw_reduction(const Machine& machine);

/// A producer, copies and an FP8 cast, at each limit of the output capabilities and with each reason to refuse fusion.
Graph draw_epilogue(const Machine& machine);

/// Casts, moves at odd extents, and matmuls in FP8.
Graph draw_fp8_graph(const Machine& machine);

/// Attention in any blocks, masked softmaxes, batched matmuls, and layers of them in a loop.
Graph draw_attention_graph(const Machine& machine);

/// Every other operation, loops included.
Graph draw_mixed_graph(const Machine& machine);

/// Layers as exporters write them: one after another, with attention spelled out and its heads transposed. Many miss
/// one condition of a pass that restructures them. The graph declares formula kernels.
Graph draw_exported_graph(const Machine& machine);

}  // namespace tileproof
