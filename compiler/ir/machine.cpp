#include "compiler/ir/machine.h"

#include <fmt/format.h>

#include <bit>

namespace tileproof {

std::optional<std::string> machine_defect(const Machine& machine) {
  constexpr Tile kMaxTiles = 1 << 16;
  constexpr Bytes kAddressLimit = Bytes{1} << 32;
  const auto is_alignment = [](Bytes value) {
    return value >= 8 && value <= kAddressLimit && std::has_single_bit(static_cast<std::uint64_t>(value));
  };
  if (machine.tiles < 1 || machine.tiles > kMaxTiles) return fmt::format("a machine has 1 to {} tiles", kMaxTiles);
  if (machine.sram_begin < 0 || machine.sram_begin >= machine.sram_end || machine.sram_end > kAddressLimit) {
    return fmt::format("sram=LO:HI needs 0 <= LO < HI <= {:#x}", kAddressLimit);
  }
  if (!is_alignment(machine.align) || !is_alignment(machine.gemm_align)) {
    return "an alignment must be a power of two, and at least 8";
  }
  if (const auto& banks = machine.banks) {
    if (!is_alignment(banks->standard_bytes) || !is_alignment(banks->interleaved_bytes)) {
      return "the size of a memory element must be a power of two, and at least 8";
    }
    if (banks->region1 < 0 || banks->region1 > kAddressLimit || banks->region1 % banks->standard_bytes != 0) {
      return "region1= must be an address at which a memory element begins";
    }
  }
  return std::nullopt;
}

}  // namespace tileproof
