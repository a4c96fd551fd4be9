#include "compiler/ir/rule_instance.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/attempt.h"
#include "compiler/ir/limits.h"
#include "compiler/ir/step_queries.h"

namespace tileproof {
namespace {

template <typename T>
T value_of(Evaluated<T> evaluated, std::string_view subject) {
  if (auto* value = std::get_if<T>(&evaluated)) return std::move(*value);
  const bool divides = std::get<NoValue>(evaluated) == NoValue::ZeroDivisor;
  throw InputError(fmt::format("{} {}", subject, divides ? "divides by zero" : "overflows"));
}

__int128_t wide_end(const Span& span) {
  return is_empty(span) ? 0 : __int128_t{span.rows - 1} * span.pitch + span.offset + span.width;
}

Bytes bytes_in(const Graph& graph) {
  Bytes bytes = 0;
  for (const Op& op : graph.ops) bytes += logical_bytes(op.type);
  return bytes;
}

RuleInstance graph_instance(const Rule& rule, RuleValues values) {
  Graph before = instantiate(rule, rule.graph->before, values);
  RuleInstance instance{.before = before, .bytes = bytes_in(before)};
  try {
    instance.after = instantiate(rule, rule.graph->after, values);
    instance.bytes = std::max(instance.bytes, bytes_in(std::get<Graph>(instance.after)));
  } catch (const InputError& error) {
    instance.defect = error.what();
    before.ops.resize(rule.graph->inputs.size());
    instance.after = std::move(before);
  }
  return instance;
}

/// Each method throws InputError if what it builds is no program.
class TileInstance {
 public:
  TileInstance(const Rule& rule, RuleValues values)
      : rule_(rule), values_(values), ids_(rule.buffers.size()), used_before_(used_before(rule)) {}

  RuleInstance build() {
    TileProgram shared{.name = rule_.name, .machine = rule_.machine, .assumptions = rule_.assumptions};
    const std::vector<Bytes> sizes = least_sizes();
    for (std::size_t index = 0; index < ids_.size(); ++index) {
      if (!rule_.buffers[index].parent && !is_new_buffer(rule_, index)) add_root(shared, index, sizes[index]);
    }
    write_zeros(shared);
    RuleInstance instance{.before = side(shared, rule_.before, used_before_), .setup_steps = shared.steps.size()};
    try {
      instance.after = side(shared, rule_.after, used_after(rule_));
    } catch (const InputError& error) {
      instance.defect = error.what();
      shared.steps.emplace_back(Fill{plain_span(buffer_id(0), 0, -8)});
      instance.after = side(shared, {}, std::vector<bool>(ids_.size()));
    }
    Machine machine = rule_.machine;
    for (Program* program : {&instance.before, &instance.after}) {
      Bytes bytes = 0;
      for (const Buffer& buffer : std::get<TileProgram>(*program).buffers) {
        bytes += buffer.view ? 0 : allocated_bytes(buffer.storage);
        machine.tiles = std::max(machine.tiles, buffer.tile + 1);
      }
      instance.bytes = std::max(instance.bytes, bytes);
    }
    machine.sram_end = std::max(machine.sram_end, machine.sram_begin + instance.bytes);
    if (const auto cause = machine_defect(machine)) throw InputError(*cause);
    std::get<TileProgram>(instance.before).machine = std::get<TileProgram>(instance.after).machine = machine;
    return instance;
  }

 private:
  std::vector<Bytes> least_sizes() {
    std::vector<Bytes> sizes(ids_.size(), 8);
    const auto reach = [&](std::size_t buffer, __int128_t end) {
      if (end > kMaxAddress) throw InputError("no machine has room");
      if (end > sizes[buffer]) sizes[buffer] = round_up(static_cast<Bytes>(end), 8);
    };
    const auto cover = [&](const RuleSpan& span) {
      reach(span.buffer, wide_end(value_of(instantiate(span, values_, ids_), "a span")));
    };
    std::ranges::for_each(rule_.zeros, cover);
    for (const RuleStep& step : rule_.before) {
      for (const RuleSpan* span : spans_of(step)) cover(*span);
    }
    for (std::size_t index = 0; index < ids_.size(); ++index) {
      const RuleBuffer& view = rule_.buffers[index];
      if (!view.parent || !used_before_[index]) continue;
      reach(*view.parent, __int128_t{value_of(evaluate(view.offset, values_), view.name)} +
                              value_of(evaluate(physical_bytes(*view.storage), values_), view.name));
    }
    return sizes;
  }

  Tile tile_of(const RuleBuffer& buffer) const {
    constexpr std::int64_t kBeyondAnyMachine = 1 << 20;
    return buffer.tile ? static_cast<Tile>(std::min(values_[*buffer.tile], kBeyondAnyMachine)) : 0;
  }

  std::string unused_name(const TileProgram& program, std::string name) const {
    while (std::ranges::count(rule_.buffers, name, &RuleBuffer::name) > 0 ||
           std::ranges::count(program.buffers, name, &Buffer::name) > 0)
      name += '_';
    return name;
  }

  /// The host sees only logical elements, so a flat view gives it the padding and the slack.
  void add_root(TileProgram& program, std::size_t index, Bytes size) {
    const RuleBuffer& root = rule_.buffers[index];
    const Buffer buffer = root.storage ? instantiate(root, values_, program, ids_, tile_of(root))
                                       : Buffer{root.name, tile_of(root), dense_storage(kF16, {size / 2})};
    ids_[index] = add_buffer(program, buffer);
    const Storage& storage = buffer.storage;
    const Bytes unit = element_bytes(storage.element);
    const Bytes seen = root.zero_padding ? physical_bytes(storage) : allocated_bytes(storage);
    BufferId all = ids_[index];
    if (element_count(storage.logical) * unit < seen && !(root.zero_padding && root.scratch)) {
      all = add_buffer(program, {.name = unused_name(program, root.name + ".all"),
                                 .tile = buffer.tile,
                                 .storage = dense_storage(storage.element, {seen / unit}),
                                 .view = ViewOf{ids_[index]}});
    }
    program.inputs.push_back(whole_port(program, Role::Input, root.zero_padding ? ids_[index] : all));
    program.inputs.back().zero_padding = root.zero_padding;
    if (!root.scratch) program.outputs.push_back(whole_port(program, Role::Output, all));
  }

  void write_zeros(TileProgram& program) {
    for (const RuleSpan& pattern : rule_.zeros) {
      // Through the root, since `after` may not have the view.
      TileProgram with_views = program;
      declare(with_views, used_before_);
      Span span = value_of(instantiate(pattern, values_, ids_), "a span");
      if (!is_zero_span(with_views, span)) throw InputError("a span of zeros is not well formed");
      if (is_empty(span)) continue;
      const Alias alias = resolve(with_views, span.buffer);
      span = {alias.root, alias.offset + span.offset, span.width, span.rows, span.pitch};
      if ((span.offset | span.width | span.pitch) % 8 == 0) {
        program.steps.emplace_back(Fill{span});
        continue;
      }
      const Bytes size = round_up(span.rows * span.width, 8);
      const BufferId zeros = add_buffer(
          program, {unused_name(program, "zeros"), program[span.buffer].tile, dense_storage(kF16, {size / 2})});
      program.steps.emplace_back(Fill{whole_span(program, zeros)});
      program.steps.emplace_back(Copy{span, {zeros, 0, span.width, span.rows, span.width}});
    }
  }

  /// The views and new buffers that a side uses.
  void declare(TileProgram& program, const std::vector<bool>& used) {
    for (std::size_t index = 0; index < ids_.size(); ++index) {
      const RuleBuffer& buffer = rule_.buffers[index];
      if (used[index] && (buffer.parent || is_new_buffer(rule_, index)))
        ids_[index] = add_buffer(program, instantiate(buffer, values_, program, ids_, tile_of(buffer)));
    }
  }

  TileProgram side(TileProgram program, const std::vector<RuleStep>& steps, const std::vector<bool>& used) {
    declare(program, used);
    for (const RuleStep& step : steps) program.steps.push_back(value_of(instantiate(step, values_, ids_), "a step"));
    program.machine.tiles = std::max(program.machine.tiles, tiles_in_use(program));
    if (const auto defect = find_defect(program)) throw InputError(defect->cause);
    return program;
  }

  const Rule& rule_;
  RuleValues values_;
  std::vector<BufferId> ids_;
  std::vector<bool> used_before_;
};

}  // namespace

std::optional<RuleInstance> instantiate(const Rule& rule, RuleValues values) {
  if (std::ranges::any_of(values, [](std::int64_t value) { return value < 0; }) || !meets_requirements(rule, values))
    return std::nullopt;
  return unless_refused([&] { return rule.graph ? graph_instance(rule, values) : TileInstance(rule, values).build(); });
}

Buffer instantiate(const RuleBuffer& declared, RuleValues values, const TileProgram& program,
                   std::span<const BufferId> buffers, Tile tile) {
  Buffer buffer{declared.name, tile, value_of(instantiate(*declared.storage, values), declared.name)};
  if (const auto cause = storage_defect(buffer.storage))
    throw InputError(fmt::format("in '{}', {}", declared.name, *cause));
  if (!declared.parent) return buffer;
  buffer.view = ViewOf{buffers[*declared.parent], value_of(evaluate(declared.offset, values), declared.name)};
  buffer.tile = program[buffer.view->parent].tile;
  if (buffer.view->offset < 0 || buffer.view->offset > kMaxAddress)
    throw InputError(fmt::format("the view '{}' has the offset {}", declared.name, buffer.view->offset));
  return buffer;
}

bool is_zero_span(const TileProgram& program, const Span& span) {
  if (span.width < 0 || span.rows < 0) return false;
  return is_empty(span) ||
         (span.offset >= 0 && span.pitch >= span.width && (span.offset | span.width | span.pitch) % 2 == 0 &&
          wide_end(span) <= allocated_bytes(program[span.buffer].storage));
}

}  // namespace tileproof
