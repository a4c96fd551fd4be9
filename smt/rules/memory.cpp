#include "smt/rules/memory.h"

#include <fmt/format.h>

#include <algorithm>

namespace tileproof::smt::rules {
namespace {

using Kind = RuleStep::Kind;

constexpr Bytes kWidestElement = 4;

/// The `size` bytes at `byte` of a value of `width` bytes.
Value part_of(Paths& paths, Value value, Bytes width, Polynomial byte, Bytes size) {
  for (; width > size; width /= 2) {
    const bool high = paths.decide(paths.math().at_most(width / 2, byte));
    value = half(value, width / 2, high);
    if (high) byte = byte - width / 2;
  }
  return value;
}

/// The bytes at this place among those of the span, row by row.
Value read_in(const Memory& memory, const SpanTerms& span, const Polynomial& place, Bytes size) {
  const auto [row, column] = span.rows == 1 ? Division{0, place} : memory.encoding.paths.divide(place, span.width);
  return memory.read(span.root, span.offset + row * span.pitch + column, size);
}

Value opaque_byte(const Memory& memory, const StepTerms& step, std::size_t destination, const Polynomial& place) {
  const auto& [to, from] = step.transfers[0];
  Term term{Term::Kind::Opaque, fmt::format("{} {}", step.step->callee, destination), {place}};
  for (const SpanTerms& span : to) term.indices.push_back(span.rows * span.width);
  for (const SpanTerms& span : from) {
    term.operands.push_back(
        sequence({span.rows * span.width, [=](const Polynomial& k) { return read_in(memory, span, k, 1); }}));
  }
  return make(std::move(term));
}

Value formula_bytes(const Memory& memory, const StepTerms& step, const Formula& formula, const Location& at,
                    Bytes size) {
  Paths& paths = memory.encoding.paths;
  const RuleTransfer& written = step.step->transfers[0];
  const auto type_of = [&](const RuleSpan& span) { return memory.initial.buffers[span.buffer].element; };
  const std::vector<ElementType> types = map_each(written.from, type_of);
  const ElementType result = type_of(written.to[0]);
  const auto per_row = [&](const SpanTerms& span, ElementType type) {
    return paths.divide(span.width, element_bytes(type)).quotient;
  };
  const SpanTerms& to = step.transfers[0].to[0];
  const std::vector<SpanTerms>& from = step.transfers[0].from;
  const Division column = paths.divide(at.column, element_bytes(result));
  const Polynomial columns = per_row(to, result);
  const Polynomial count =
      formula.fold ? paths.divide(from[0].rows * per_row(from[0], types[0]), to.rows * columns).quotient : 1;
  const Polynomial index = memory.encoding.from_digits({at.row, column.quotient}, {to.rows, columns});
  const auto arguments = [=, &paths, results = to.rows * columns](const Polynomial& k) {
    const Polynomial place = memory.encoding.from_digits({index, k}, {results, count});
    std::vector<Value> values;
    for (std::size_t operand = 0; operand < from.size(); ++operand) {
      const SpanTerms& span = from[operand];
      const Bytes unit = element_bytes(types[operand]);
      const auto [row, in_row] =
          span.rows == 1 ? Division{0, place} : paths.divide(place, paths.divide(span.width, unit).quotient);
      values.push_back(memory.read(span.root, span.offset + row * span.pitch + in_row * unit, unit));
    }
    return values;
  };
  return part_of(paths, memory.encoding.algebra.call(formula, result, types, count, arguments), element_bytes(result),
                 column.remainder, size);
}

/// What the step puts at a place in one of its destinations, given the memory before it.
Value written_by(const Memory& memory, const StepTerms& step, const StepTerms::Transfer& transfer,
                 std::size_t destination, const Location& at, Bytes size) {
  Paths& paths = memory.encoding.paths;
  const RuleStep& written = *step.step;
  if (written.kind == Kind::Fill) return zero_value();
  if (written.kind == Kind::Kernel) {
    const Bytes width = element_bytes(memory[written.kernel.result].element);
    const Division place = paths.divide(at.column, width);
    return part_of(paths, kernel_value(memory, written.kernel, place.quotient), width, place.remainder, size);
  }
  if (written.kind != Kind::Call) {
    const SpanTerms& from = transfer.from[0];
    return memory.read(from.root, from.offset + at.row * from.pitch + at.column, size);
  }
  if (const Formula* formula = formula_of(memory.encoding.rule.machine, written.callee))
    return formula_bytes(memory, step, *formula, at, size);
  return opaque_byte(memory, step, destination, at.row * transfer.to[destination].width + at.column);
}

Value initial_value(const Memory& memory, std::size_t root, const Polynomial& address, Bytes size) {
  const Encoding& encoding = memory.encoding;
  Paths& paths = encoding.paths;
  for (const SpanTerms& span : memory.initial.zeros) {
    if (span.root == root && paths.decide(locate(encoding, span, address).inside)) return zero_value();
  }
  const RuleBuffer& written = encoding.rule.buffers[root];
  const BufferTerms& buffer = memory.initial.buffers[root];
  if (written.zero_padding && paths.decide(encoding.math().less(address, buffer.bytes()))) {
    const Polynomial place = paths.divide(address, element_bytes(buffer.element)).quotient;
    if (!paths.decide(is_logical(encoding, buffer, coordinates_of(encoding, buffer, place)))) return zero_value();
  }
  return make({.kind = Term::Kind::Initial, .name = written.name, .indices = {address}, .size = size});
}

/// Calls `visit(buffer, unit)` for each destination, with the size of the aligned pieces that it is written in.
void for_each_write(const Rule& rule, const std::function<void(std::size_t, Bytes)>& visit) {
  const auto by_element = [&](std::size_t buffer) {
    visit(buffer, element_bytes(rule.buffers[buffer].storage->element));
  };
  for (const auto* side : {&rule.before, &rule.after}) {
    for (const RuleStep& step : *side) {
      if (step.kind == Kind::Kernel) by_element(index_of(step.kernel.result));
      for (const RuleTransfer& transfer : step.transfers) {
        for (const RuleSpan& span : transfer.to) {
          if (formula_of(rule.machine, step.callee) != nullptr) {
            by_element(span.buffer);
          } else {
            visit(span.buffer, step.kind == Kind::Call ? 1 : (step.kind == Kind::Copy ? 2 : kWidestElement));
          }
        }
      }
    }
  }
}

std::vector<Bytes> units_of(const Rule& rule) {
  std::vector<Bytes> units(rule.buffers.size(), kWidestElement);
  const auto lower = [&](std::size_t buffer, Bytes unit) {
    Bytes& of_root = units[root_of(rule, buffer)];
    of_root = std::min(of_root, unit);
  };
  for_each_write(rule, lower);
  for (const RuleSpan& span : rule.zeros) lower(span.buffer, 2);
  for (std::size_t index = 0; index < units.size(); ++index) {
    if (rule.buffers[index].zero_padding) lower(index, element_bytes(rule.buffers[index].storage->element));
  }
  return units;
}

/// Any aligned piece of a root: an element of it or a part of one, or of its slack.
std::pair<Polynomial, Bytes> any_piece(const Encoding& encoding, const InitialMemory& initial, std::size_t root) {
  Paths& paths = encoding.paths;
  const BufferTerms& buffer = initial.buffers[root];
  const Bytes width = element_bytes(buffer.element);
  const Bytes size = std::min(width, initial.units[root]);
  const Polynomial address = encoding.math().unknown("piece") * size;
  if (buffer.physical.empty()) {
    paths.assume(paths.within(address, buffer.size));
    return {address, size};
  }
  if (paths.decide(paths.within(address - buffer.bytes(), buffer.size - buffer.bytes()))) return {address, size};
  const Polynomial place = any_place(encoding, buffer);
  return {place * width + paths.any_below(width / size) * size, size};
}

}  // namespace

Value Memory::read(std::size_t root, const Polynomial& address, Bytes size) const {
  Paths& paths = encoding.paths;
  paths.check_time();
  if (size > initial.units[root]) {
    const Value low = read(root, address, size / 2);
    return join(low, read(root, address + size / 2, size / 2), size / 2);
  }
  for (const Apart& spans : encoding.apart) {
    if (spans.a.root == root) paths.assume(!clash_at(encoding, spans, address));
  }
  for (std::size_t count = steps.size(); count-- > 0;) {
    for (const StepTerms::Transfer& transfer : steps[count].transfers) {
      for (std::size_t index = 0; index < transfer.to.size(); ++index) {
        if (transfer.to[index].root != root) continue;
        const Location at = locate(encoding, transfer.to[index], address);
        if (paths.decide(at.inside))
          return written_by({encoding, initial, steps.first(count)}, steps[count], transfer, index, at, size);
      }
    }
  }
  return initial_value(*this, root, address, size);
}

Value Memory::element(const BufferTerms& buffer, const Polynomial& place) const {
  const Bytes size = element_bytes(buffer.element);
  return read(buffer.root, buffer.offset + place * size, size);
}

Value Memory::element_at(const BufferTerms& buffer, const Polynomials& at) const {
  return element(buffer, place_of(encoding, buffer, at));
}

Demands encode_steps(Encoding& encoding) {
  const Rule& rule = encoding.rule;
  InitialMemory initial{.buffers = Buffers(rule.buffers.size()), .units = units_of(rule)};
  std::vector<bool> given = used_before(rule);
  for (std::size_t index = 0; index < given.size(); ++index) {
    given[index] = given[index] || (!rule.buffers[index].parent && !is_new_buffer(rule, index));
    if (given[index]) initial.buffers[index] = read_buffer(encoding, initial.buffers, index);
  }
  for (const RuleSpan& span : rule.zeros) initial.zeros.push_back(read_zeros(encoding, initial.buffers, span));
  const std::vector<StepTerms> before = read_steps(encoding, initial.buffers, rule.before);

  return [&encoding, &rule, initial, given, before](Equality& equality) mutable {
    for (std::size_t index = 0; index < given.size(); ++index) {
      if (!given[index]) initial.buffers[index] = read_buffer(encoding, initial.buffers, index);
    }
    const std::vector<StepTerms> after = read_steps(encoding, initial.buffers, rule.after);
    std::set<std::size_t> written;
    for_each_write(rule, [&](std::size_t buffer, Bytes) { written.insert(root_of(rule, buffer)); });
    for (const std::size_t root : written) {
      if (rule.buffers[root].scratch) continue;
      encoding.demand({"contents", rule.buffers[root].name}, [&] {
        const auto [address, size] = any_piece(encoding, initial, root);
        const Value wanted = Memory{encoding, initial, before}.read(root, address, size);
        return equality.same(wanted, Memory{encoding, initial, after}.read(root, address, size));
      });
    }
  };
}

}  // namespace tileproof::smt::rules
