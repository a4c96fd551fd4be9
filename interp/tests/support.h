// Short ways to write a tile program and feed it.
#pragma once

#include <fmt/format.h>

#include <array>

#include "compiler/ir/text.h"
#include "interp/numbers.h"
#include "interp/tile_interpreter.h"

namespace tileproof::interp {

constexpr JunkPattern kNanJunk = ~JunkPattern{0};

inline TileProgram program_of(const std::string& body) { return parse_tile_program("program p\n" + body); }

inline HostTensor f16_tensor(const Shape& shape, const std::vector<double>& values) {
  return from_doubles({kF16, shape}, values);
}

/// Small values, none of them zero, that differ from their neighbours and are not round in F16.
inline HostTensor varied_tensor(const TensorType& type) {
  std::vector<double> values(element_count(type.shape));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = (static_cast<double>(i * 37 % 101) - 50.5) / 47;
  return from_doubles(type, values);
}

inline Tensors varied_inputs(const TileProgram& program) {
  Tensors inputs;
  for (const Port& port : program.inputs) inputs[port.name] = varied_tensor(port.type);
  return inputs;
}

inline std::string describe(const TileProgram& program, Place place) {
  return fmt::format("{}[{}]", program[place.buffer].name, place.byte);
}

/// `safe`, `broke`, or the fault as `KIND step=S tile=T BUFFER[BYTE]`.
inline std::string verdict(const TileProgram& program, const Execution& execution) {
  static constexpr std::array kKinds{"bounds", "alignment", "operands", "overlap",
                                     "memory", "junk",      "padding",  "parameter"};
  const auto& fault = execution.fault;
  if (!fault) return execution.broke_assumption ? "broke" : "safe";
  return fmt::format("{}{} tile={} {}", kKinds.at(static_cast<std::size_t>(fault->kind)),
                     fault->step ? fmt::format(" step={}", *fault->step) : "", fault->tile,
                     describe(program, fault->place));
}

inline std::string verdict(const std::string& body, JunkPattern junk = 0) {
  const TileProgram program = program_of(body);
  return verdict(program, interpret(program, varied_inputs(program), junk));
}

}  // namespace tileproof::interp
