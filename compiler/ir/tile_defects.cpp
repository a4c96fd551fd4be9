// Well-formedness of tile programs.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "compiler/ir/formula.h"
#include "compiler/ir/limits.h"
#include "compiler/ir/name_table.h"
#include "compiler/ir/pattern.h"
#include "compiler/ir/step_queries.h"
#include "compiler/ir/tile_program.h"

namespace tileproof {
namespace {

std::string misplaced(std::string_view attribute) {
  std::vector<std::string_view> takers;
  for (const KernelSyntax& syntax : kKernelSyntax) {
    if (syntax.attribute == attribute) takers.push_back(syntax.word);
  }
  return fmt::format("only {} can take '{}'", fmt::join(takers, " and "), attribute);
}

using Cause = std::optional<std::string>;
using Names = NameTable<>;

Cause name_defect(const std::string& name, Names& names) {
  if (!is_name(name)) return fmt::format("'{}' is not a name", name);
  if (!names.add(name)) return fmt::format("'{}' is declared twice", name);
  return std::nullopt;
}

Cause view_defect(const TileProgram& program, std::size_t index) {
  const Buffer& buffer = program.buffers[index];
  const ViewOf& view = *buffer.view;
  if (index_of(view.parent) >= index) return "a view must come after the buffer that it looks into";
  if (buffer.tile != program[view.parent].tile) return "a view lies on the tile of its parent";
  if (buffer.address) return "a view has no address of its own";
  if (view.offset < 0 || view.offset > kMaxAddress || view.step < 0 || view.step > kMaxAddress) {
    return fmt::format("a view's offset and step must be 0 to {}", kMaxAddress);
  }
  std::size_t depth = 0;
  for (const Buffer* at = &buffer; at->view; at = &program[at->view->parent]) ++depth;
  if (depth > kMaxViewDepth) return fmt::format("views nest more than {} deep", kMaxViewDepth);
  return std::nullopt;
}

Cause buffer_defect(const TileProgram& program, std::size_t index) {
  const Buffer& buffer = program.buffers[index];
  if (auto cause = storage_defect(buffer.storage)) return cause;
  if (program.assumptions.finite_scratch && buffer.storage.element != kF16) {
    return fmt::format("finite_scratch needs every buffer to be f16, and '{}' is not", buffer.name);
  }
  if (buffer.view) return view_defect(program, index);
  if (buffer.tile < 0 || buffer.tile >= program.machine.tiles) {
    return fmt::format("there is no tile {}: the machine has tiles 0 to {}", buffer.tile, program.machine.tiles - 1);
  }
  if (buffer.address.has_value() != is_placed(program)) return "either every buffer has at=, or none has";
  if (buffer.address && (*buffer.address < 0 || *buffer.address > kMaxAddress)) {
    return fmt::format("an address must be 0 to {:#x}", kMaxAddress);
  }
  return std::nullopt;
}

Cause shard_defect(const TileProgram& program, const Port& port, const Shard& shard) {
  if (index_of(shard.buffer) >= program.buffers.size()) return "a shard names a buffer that does not exist";
  const Buffer& buffer = program[shard.buffer];
  const Shape& shape = port.type.shape;
  if (buffer.storage.element != port.type.element) {
    return fmt::format("'{}' has another element type than '{}'", buffer.name, port.name);
  }
  if (buffer.storage.logical.size() != shape.size() || shard.origin.size() != shape.size()) {
    return fmt::format("'{}' and its origin must have the rank of '{}'", buffer.name, port.name);
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shard.origin[axis] < 0 || shard.origin[axis] > shape[axis] - buffer.storage.logical[axis]) {
      return fmt::format("'{}' reaches outside '{}' on axis {}", buffer.name, port.name, axis);
    }
  }
  return std::nullopt;
}

/// Shards that lie inside the tensor, share no element and add up to its size hold each element exactly once.
Cause coverage_defect(const TileProgram& program, const Port& port) {
  std::vector<const Shard*> shards;
  std::int64_t covered = 0;
  for (const Shard& shard : port.shards) {
    shards.push_back(&shard);
    covered += element_count(program[shard.buffer].storage.logical);
  }
  // Only shards that overlap on one axis are compared, so that is the axis that seems to be cut most often.
  const Shape& shape = port.type.shape;
  const Shape& sample = shards.empty() ? shape : program[shards.front()->buffer].storage.logical;
  std::size_t swept = 0;
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    if (shape[axis] / sample[axis] > shape[swept] / sample[swept]) swept = axis;
  }
  std::ranges::sort(shards, {}, [&](const Shard* shard) { return std::tie(shard->origin[swept], shard->origin); });
  for (std::size_t i = 0; i < shards.size(); ++i) {
    const Shard& a = *shards[i];
    const Shape& a_extents = program[a.buffer].storage.logical;
    const std::int64_t a_end = a.origin[swept] + a_extents[swept];
    for (std::size_t j = i + 1; j < shards.size() && shards[j]->origin[swept] < a_end; ++j) {
      const Shard& b = *shards[j];
      const Shape& b_extents = program[b.buffer].storage.logical;
      bool meet = true;
      for (std::size_t axis = 0; meet && axis < a_extents.size(); ++axis) {
        meet = a.origin[axis] < b.origin[axis] + b_extents[axis] && b.origin[axis] < a.origin[axis] + a_extents[axis];
      }
      if (meet) {
        return fmt::format("'{}' and '{}' hold the same element of '{}'", program[a.buffer].name,
                           program[b.buffer].name, port.name);
      }
    }
  }
  if (covered == element_count(port.type.shape)) return std::nullopt;
  return fmt::format("the shards of '{}' hold {} of its {} elements", port.name, covered,
                     element_count(port.type.shape));
}

Cause pattern_defect(const TileProgram& program, Pattern pattern, ElementType type) {
  if (!is_uniform(pattern, type)) return "a pattern must give every element the same bits";
  // Every run would break the assumption, and so anything could be proved of the program.
  if (program.assumptions.finite_scratch && is_non_finite_f16(pattern)) {
    return fmt::format("finite_scratch assumes that no Inf or NaN is stored, and this is {}", to_text(pattern, type));
  }
  return std::nullopt;
}

Cause port_defect(const TileProgram& program, const Port& port, bool is_output, Names& names) {
  if (auto cause = name_defect(port.name, names)) return cause;
  if (auto cause = type_defect(port.type)) return cause;
  if (is_output != (port.role == Role::Output)) return "an input stands among the outputs, or the reverse";
  if (port.role == Role::Param && port.zero_padding) return "a parameter's padding is zero without saying so";
  if (port.zero_padding && !port.pattern.is_zero()) return "padding cannot be both zero and another pattern";
  if (auto cause = pattern_defect(program, port.pattern, port.type.element)) return cause;
  for (const Shard& shard : port.shards) {
    if (auto cause = shard_defect(program, port, shard)) return cause;
  }
  return is_output ? coverage_defect(program, port) : std::nullopt;
}

Cause step_defect(const TileProgram& program, const Step& step) {
  bool known = true;
  for_each_named_buffer(
      step, [&](BufferId id, bool /*is_write*/) { known = known && index_of(id) < program.buffers.size(); });
  if (const auto* fill = std::get_if<Fill>(&step)) {
    if (known) return pattern_defect(program, fill->value, program[fill->span.buffer].storage.element);
  } else if (const auto* opaque = std::get_if<Opaque>(&step)) {
    if (!is_name(opaque->name)) return fmt::format("'{}' is not a name", opaque->name);
    if (opaque->to.empty()) return "a call has no destination";
    if (const Formula* formula = formula_of(program.machine, opaque->name); formula != nullptr && known)
      return formula_call_defect(program, *opaque, *formula);
  } else if (std::ranges::any_of(sends_of(step), [](const Send& send) { return send.to.empty(); })) {
    return "a send has no receiver";
  } else if (const auto* call = std::get_if<Call>(&step)) {
    const KernelSyntax& syntax = syntax_of(call->kernel);
    if (call->operands.size() != syntax.operands) {
      return fmt::format("{} takes {} operand{}, not {}", syntax.word, syntax.operands, syntax.operands == 1 ? "" : "s",
                         call->operands.size());
    }
    for (const auto& [attribute, is_set] : {std::pair("accumulate", call->accumulate),
                                            {"epsilon", call->epsilon != kUsualEpsilon},
                                            {"scale", call->scale != 1}}) {
      if (is_set && syntax.attribute != attribute) return misplaced(attribute);
    }
    if (!is_factor(call->epsilon) || !is_factor(call->scale)) return "epsilon= and scale= must be positive and finite";
  }
  return known ? Cause{} : "a step names a buffer that does not exist";
}

std::optional<Defect> loop_defect(const TileProgram& program) {
  struct Open {
    std::size_t step;
    std::int64_t trips;
  };
  std::vector<Open> open;
  for (std::size_t index = 0; index < program.steps.size(); ++index) {
    if (const auto* repeat = std::get_if<Repeat>(&program.steps[index])) {
      const std::int64_t outer = open.empty() ? 1 : open.back().trips;
      if (auto cause = loop_limit_defect(repeat->trips, outer, open.size())) {
        return Defect{Defect::Site::Step, index, *cause};
      }
      open.push_back({index, outer * repeat->trips});
    } else if (std::holds_alternative<End>(program.steps[index])) {
      if (open.empty()) return Defect{Defect::Site::Step, index, "this '}' closes nothing"};
      open.pop_back();
    }
  }
  if (!open.empty()) return Defect{Defect::Site::Step, open.back().step, "this repeat is never closed by '}'"};
  return std::nullopt;
}

}  // namespace

std::optional<Defect> find_defect(const TileProgram& program) {
  using Site = Defect::Site;
  if (auto cause = machine_defect(program.machine)) return Defect{Site::Machine, 0, *cause};
  Names names;
  for (std::size_t index = 0; index < program.buffers.size(); ++index) {
    if (auto cause = name_defect(program.buffers[index].name, names)) return Defect{Site::Buffer, index, *cause};
    if (auto cause = buffer_defect(program, index)) return Defect{Site::Buffer, index, *cause};
  }
  for (const Site site : {Site::Input, Site::Output}) {
    const std::vector<Port>& ports = site == Site::Input ? program.inputs : program.outputs;
    Names port_names;
    for (std::size_t index = 0; index < ports.size(); ++index) {
      if (auto cause = port_defect(program, ports[index], site == Site::Output, port_names)) {
        return Defect{site, index, *cause};
      }
    }
  }
  // No text can have this defect, so there is no statement to point at.
  if (std::ranges::any_of(program.kept,
                          [&](const Span& span) { return index_of(span.buffer) >= program.buffers.size(); }))
    return Defect{Site::Machine, 0, "a keep names a buffer that does not exist"};
  for (std::size_t index = 0; index < program.steps.size(); ++index) {
    if (auto cause = step_defect(program, program.steps[index])) return Defect{Site::Step, index, *cause};
  }
  return loop_defect(program);
}

}  // namespace tileproof
