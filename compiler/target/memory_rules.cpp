#include "compiler/target/memory_rules.h"

#include <fmt/format.h>

namespace tileproof {

AddressRange element_at(const Banks& banks, Bytes address) {
  if (address < banks.region1) {
    const Bytes begin = round_down(address, banks.standard_bytes);
    return {begin, begin + banks.standard_bytes};
  }
  const Bytes begin = banks.region1 + round_down(address - banks.region1, banks.interleaved_bytes);
  return {begin, begin + banks.interleaved_bytes};
}

AddressRange elements_of(const Banks& banks, AddressRange range) {
  return {element_at(banks, range.begin).begin, element_at(banks, range.end - 1).end};
}

bool in_region1(const Machine& machine, Bytes address) { return !machine.banks || address >= machine.banks->region1; }

Bytes gemm_access_tail(ElementType left) { return 8 * element_bytes(left); }

bool gemm_output_needs_region1(const TileProgram& program, const Call& gemm) {
  const Storage& left = program[gemm.operands[0]].storage;
  return gemm.accumulate || left.physical.back() > panel_lanes(left.element);
}

Bytes address_of(const TileProgram& program, BufferId buffer, std::int64_t trip) {
  const Alias alias = resolve(program, buffer);
  return program[alias.root].address.value_or(0) + alias.offset + trip * alias.step;
}

std::optional<RuleBreach> buffer_breach(const TileProgram& program, BufferId buffer) {
  const Machine& machine = program.machine;
  const Buffer& placed = program[buffer];
  if (!placed.address) return std::nullopt;
  const Bytes begin = *placed.address;
  const Bytes end = begin + allocated_bytes(placed.storage);
  if (begin < machine.sram_begin || end > machine.sram_end) {
    return RuleBreach{buffer, fmt::format("{} lies at {:#x} to {:#x}, outside the SRAM for buffers, {:#x} to {:#x}",
                                          placed.name, begin, end, machine.sram_begin, machine.sram_end)};
  }
  if (begin % machine.align != 0) {
    return RuleBreach{buffer,
                      fmt::format("{} lies at {:#x}, which is not {}-aligned", placed.name, begin, machine.align)};
  }
  return std::nullopt;
}

std::optional<RuleBreach> gemm_breach(const TileProgram& program, const Call& gemm, std::int64_t trip) {
  const Machine& machine = program.machine;
  const BufferId left = gemm.operands[0];
  for (const BufferId operand : {gemm.result, left, gemm.operands[1]}) {
    if (const Bytes address = address_of(program, operand, trip); address % machine.gemm_align != 0) {
      return RuleBreach{operand, fmt::format("the gemm operand {} lies at {:#x}, which is not {}-aligned",
                                             program[operand].name, address, machine.gemm_align)};
    }
  }
  if (!is_placed(program)) return std::nullopt;
  const auto range_of = [&](BufferId buffer) {
    const Bytes begin = address_of(program, buffer, trip);
    return AddressRange{begin, begin + physical_bytes(program[buffer].storage)};
  };
  const AddressRange input = range_of(left);
  const AddressRange output = range_of(gemm.result);
  if (const Bytes tail = gemm_access_tail(program[left].storage.element); input.end + tail > machine.sram_end) {
    return RuleBreach{left, fmt::format("gemm loads {} bytes past the end of {}, which is past the end of SRAM", tail,
                                        program[left].name)};
  }
  if (!machine.banks) return std::nullopt;
  if (overlap(elements_of(*machine.banks, input), elements_of(*machine.banks, output))) {
    return RuleBreach{gemm.result, fmt::format("the gemm output {} shares a memory element with its left operand {}",
                                               program[gemm.result].name, program[left].name)};
  }
  if (gemm_output_needs_region1(program, gemm) && !in_region1(machine, output.begin)) {
    return RuleBreach{gemm.result,
                      fmt::format("gemm reads its output {} back, so that must lie in region 1, from {:#x}",
                                  program[gemm.result].name, machine.banks->region1)};
  }
  return std::nullopt;
}

}  // namespace tileproof
