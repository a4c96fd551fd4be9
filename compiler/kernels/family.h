// What the compiler knows about a kernel. Each family's file fills in one of these.
#pragma once

#include "compiler/ir/tile_program.h"

namespace tileproof {

/// Why a kernel does not take its operands; nothing if it does.
using Refusal = std::optional<std::string_view>;

struct KernelFamily {
  /// Judges types, orders and extents. Tiles and overlap are the same for every kernel, and judged apart.
  Refusal (*refusal)(const TileProgram&, const Call&);
  Cycles (*cycles)(const TileProgram&, const Call&);
  /// Whether the result may be exactly the bytes of this operand, if the two have the same type and, for a kernel that
  /// does not read padding, the same storage.
  bool (*may_overwrite)(std::size_t operand) = [](std::size_t) { return false; };
  /// Whether it reads the padding of its operands. If not, it zeroes the padding of its result.
  bool (*reads_padding)(const TileProgram&, const Call&) = [](const TileProgram&, const Call&) { return true; };
};

inline bool skips_padding(const TileProgram& /*program*/, const Call& /*call*/) { return false; }

const KernelFamily& family_of(Kernel kernel);

/// The storage of a call's operand.
inline const Storage& operand_storage(const TileProgram& program, const Call& call, std::size_t operand) {
  return program[call.operands[operand]].storage;
}

/// Whether the result and every operand have this element type.
bool all_of_type(const TileProgram& program, const Call& call, ElementType type);

/// Whether the same physical element lies at the same offset in both.
inline bool same_geometry(const Storage& a, const Storage& b) { return a.order == b.order && a.physical == b.physical; }

/// Physical rows, with the leading axes folded in.
inline std::int64_t folded_rows(const Storage& storage) {
  return element_count(storage.physical) / storage.physical.back();
}

}  // namespace tileproof
