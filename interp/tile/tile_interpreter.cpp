// A whole run, and the faults that show only after its last step.
#include "interp/tile/tile_interpreter.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/ir/pattern.h"
#include "interp/host.h"
#include "interp/offset_table.h"
#include "interp/orders.h"
#include "interp/tile/faults.h"
#include "interp/tile/run.h"

namespace tileproof::interp {
namespace {

/// For each physical byte, 1 if it is padding.
std::vector<std::uint8_t> padding_mask(const Storage& storage) {
  std::vector<std::uint8_t> mask(physical_bytes(storage), 1);
  const Bytes size = element_bytes(storage.element);
  for_each_offset(storage_offsets(storage, storage.logical), [&](Bytes at) { std::fill_n(&mask[at], size, 0); });
  return mask;
}

std::optional<Fault> junk_fault(const TileProgram& program, Run& run, const Port& port, const Shard& shard) {
  const Operand output = run.operand(shard.buffer);
  if (!holds_junk(output)) return std::nullopt;
  const std::vector<std::uint8_t> padding = padding_mask(*output.storage);
  for (Bytes byte = 0; byte < std::ssize(padding); ++byte) {
    if (padding[byte] != 0 || output.junk[byte] == 0) continue;
    Shape element = *coordinates_at(*output.storage, byte);
    for (std::size_t axis = 0; axis < element.size(); ++axis) element[axis] += shard.origin[axis];
    return make_fault(program, FaultKind::Junk, {shard.buffer, byte}, "{}[{}] depends on junk, at byte {} of {}",
                      port.name, fmt::join(element, ","), byte, program[shard.buffer].name);
  }
  return std::nullopt;
}

std::optional<Fault> padding_fault(const TileProgram& program, Run& run, const Port& port, const Shard& shard) {
  const Operand output = run.operand(shard.buffer);
  if (!padding_of(port) || output.storage->logical == output.storage->physical) return std::nullopt;
  const std::vector<std::uint8_t> padding = padding_mask(*output.storage);
  for (Bytes byte = 0; byte < std::ssize(padding); ++byte) {
    if (padding[byte] == 0 || (output.junk[byte] == 0 && output.bytes[byte] == port.pattern.byte_at(byte))) continue;
    return make_fault(program, FaultKind::Padding, {shard.buffer, byte},
                      "byte {} of {} is padding that the output {} promises to be {}, and holds {}", byte,
                      program[shard.buffer].name, port.name, to_text(port.pattern, port.type.element),
                      output.junk[byte] != 0 ? "junk" : fmt::format("{:#04x}", output.bytes[byte]));
  }
  return std::nullopt;
}

std::optional<Fault> parameter_fault(const TileProgram& program, Run& run, const Port& port, const Shard& shard,
                                     const HostTensor& tensor) {
  const Operand now = run.operand(shard.buffer);
  std::vector<std::uint8_t> before(physical_bytes(*now.storage));
  for (Bytes byte = 0; !port.pattern.is_zero() && byte < std::ssize(before); ++byte)
    before[byte] = port.pattern.byte_at(byte);
  write_shard(tensor, shard.origin, *now.storage, before.data());
  if (!holds_junk(now) && std::equal(before.begin(), before.end(), now.bytes)) return std::nullopt;
  Bytes byte = 0;
  while (now.junk[byte] == 0 && now.bytes[byte] == before[byte]) ++byte;
  return make_fault(program, FaultKind::Parameter, {shard.buffer, byte},
                    "byte {} of {}, which holds the parameter {}, began as {:#04x} and ends as {}", byte,
                    program[shard.buffer].name, port.name, before[byte],
                    now.junk[byte] != 0 ? "junk" : fmt::format("{:#04x}", now.bytes[byte]));
}

std::optional<Fault> kept_fault(const TileProgram& program, Run& run, const Span& span) {
  const Operand now = run.operand(span.buffer);
  for (std::int64_t row = 0; row < span.rows && span.width > 0; ++row) {
    const Bytes begin = span.offset + row * span.pitch;
    for (Bytes byte = begin; byte < begin + span.width; ++byte) {
      if (now.junk[byte] == 0 && now.bytes[byte] == 0) continue;
      return make_fault(program, FaultKind::Padding, {span.buffer, byte}, "byte {} of {} is kept, and ends as {}", byte,
                        program[span.buffer].name,
                        now.junk[byte] != 0 ? "junk" : fmt::format("{:#04x}", now.bytes[byte]));
    }
  }
  return std::nullopt;
}

std::optional<Fault> final_fault(const TileProgram& program, Run& run, const Tensors& inputs) {
  for (const auto check : {junk_fault, padding_fault}) {
    for (const Port& port : program.outputs) {
      for (const Shard& shard : port.shards) {
        if (auto fault = check(program, run, port, shard)) return fault;
      }
    }
  }
  for (const Span& span : program.kept) {
    if (auto fault = kept_fault(program, run, span)) return fault;
  }
  for (const Port& port : program.inputs) {
    if (port.role != Role::Param) continue;
    for (const Shard& shard : port.shards) {
      if (auto fault = parameter_fault(program, run, port, shard, inputs.at(port.name))) return fault;
    }
  }
  return std::nullopt;
}

Bytes kept_bytes(const Buffer& buffer) { return buffer.view ? 0 : allocated_bytes(buffer.storage); }

}  // namespace

Execution interpret(const TileProgram& program, const Tensors& inputs, JunkPattern junk, bool keep_final_bytes) {
  const AddressMap map(program);
  Execution execution{find_static_fault(program, map)};
  if (execution.fault) return execution;

  Bytes needed = run_host_bytes(program, map);
  if (keep_final_bytes) {
    for (const Buffer& buffer : program.buffers) needed += kept_bytes(buffer);
  }
  require_host_memory(program.name, needed);

  Run run(program, map, inputs, junk);
  for_each_executed(program, [&](std::size_t step, std::int64_t trip) {
    run.execute(program.steps[step], trip);
    return true;
  });

  execution.broke_assumption = run.broke_assumption();
  execution.saturated = run.saturated();
  (execution.broke_assumption ? execution.excused : execution.fault) = final_fault(program, run, inputs);
  for (const Port& port : program.outputs) execution.outputs.emplace(port.name, run.output(port));
  if (keep_final_bytes) {
    for (std::size_t index = 0; index < program.buffers.size(); ++index) {
      const std::uint8_t* bytes = run.operand(buffer_id(index)).bytes;
      execution.final_bytes.emplace_back(bytes, bytes + kept_bytes(program.buffers[index]));
    }
  }
  return execution;
}

}  // namespace tileproof::interp
