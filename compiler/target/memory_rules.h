// Where placed buffers may lie. The placer obeys these rules and both judges enforce them.
#pragma once

#include "compiler/ir/tile_program.h"

namespace tileproof {

/// The memory element that holds `address`, as a range of addresses. The machine must have banks.
struct AddressRange {
  Bytes begin = 0;
  Bytes end = 0;
};
AddressRange element_at(const Banks& banks, Bytes address);

/// All the memory elements that a non-empty range touches.
AddressRange elements_of(const Banks& banks, AddressRange range);

constexpr bool overlap(AddressRange a, AddressRange b) { return a.begin < b.end && b.begin < a.end; }

/// True on a machine without banks.
bool in_region1(const Machine& machine, Bytes address);

/// The GEMM's pipelined loads run this far past its left operand. The bytes must exist, but are never used.
Bytes gemm_access_tail(ElementType left);

/// A GEMM that reads its output back needs the wide loads of region 1.
bool gemm_output_needs_region1(const TileProgram& program, const Call& gemm);

/// The address of a buffer or view of a placed program, on the given trip of the outermost loop.
Bytes address_of(const TileProgram& program, BufferId buffer, std::int64_t trip);

struct RuleBreach {
  BufferId buffer{};
  std::string cause{};
};

/// The first rule of range or alignment that a buffer of a placed program breaks.
std::optional<RuleBreach> buffer_breach(const TileProgram& program, BufferId buffer);

/// The first memory rule that a GEMM breaks on the given trip. Before placement only the alignment of its operands
/// within their root buffers can be wrong.
std::optional<RuleBreach> gemm_breach(const TileProgram& program, const Call& gemm, std::int64_t trip);

}  // namespace tileproof
