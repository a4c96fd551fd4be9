#include "smt/validate/blame/blame.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "smt/validate/labels/kernel_labels.h"
#include "smt/validate/labels/orders.h"
#include "smt/validate/obligations/static_rules.h"

namespace tileproof::smt {
namespace {

/// A byte, as a step or the host saw it just before the write `time`.
struct Read {
  std::optional<std::size_t> step{};
  BufferId buffer{};
  Location location{};
  Bytes byte = 0;
  WriteId time = 0;

  Bytes address() const { return location.address + byte; }
  std::optional<WriteId> writer(const History& history) const {
    return history.last_write(location.memory, address(), time);
  }
  bool is_foreign(const Write& write) const { return write.to.location.root != location.root; }
};

Read final_read(const TileProgram& program, const History& history, BufferId buffer, Bytes byte) {
  return {std::nullopt, buffer, locate(program, buffer, 0), byte, history.size()};
}

std::string_view actor(const TileProgram& program, std::optional<std::size_t> step) {
  return step ? step_word(program.steps[*step]) : "the host";
}

/// "gemm reads a[24], which is padding"
std::string describe_read(const TileProgram& program, std::optional<std::size_t> step, BufferId buffer, Bytes byte) {
  const std::string place = fmt::format("{}[{}] on tile {}", program[buffer].name, byte, program[buffer].tile);
  return fmt::format("{} {}{}", step ? fmt::format("{} reads", actor(program, step)) : "the program ends with", place,
                     is_padding(program[buffer].storage, byte) ? ", which is padding" : "");
}

std::string describe_writer(const TileProgram& program, const History& history, std::optional<WriteId> id,
                            BufferId reader) {
  if (!id) return "nothing has written it";
  const Write& write = history[*id];
  const std::string through = write.to.buffer == reader ? "" : " through " + program[write.to.buffer].name;
  return fmt::format("{} last wrote it{}", actor(program, write.step), through);
}

/// The read that gave a write the junk at this address, if it had one.
std::optional<Read> junk_read_by(const TileProgram& program, const History& history, Store& store, WriteId id,
                                 Bytes address) {
  const Write& write = history[id];
  const Bytes position = write.to.region.position_of(address);
  if (const auto& from = write.copied_from) {
    return Read{write.step, from->buffer, from->location, from->region.byte_at(position) - from->location.address, id};
  }
  if (!write.call_inputs) return std::nullopt;
  if (const auto* opaque = std::get_if<Opaque>(&program.steps[*write.step])) {
    for (std::size_t source = 0; source < opaque->from.size(); ++source) {
      const Span& span = opaque->from[source];
      // An element of a formula's result is made of its own share of each source.
      const bool is_declared = find_kernel(program.machine, opaque->name) != nullptr;
      const Bytes share = span.rows * span.width / (is_declared ? elements_in(program, opaque->to[0]) : 1);
      const Bytes first =
          is_declared ? position / element_bytes(program[opaque->to[0].buffer].storage.element) * share : 0;
      for (Bytes at = first; at < first + share; ++at) {
        if (!store.is_junk((*write.call_inputs)[source], at)) continue;
        return Read{write.step, span.buffer, locate(program, span.buffer, write.trip), region_of(span).byte_at(at), id};
      }
    }
    return std::nullopt;
  }
  const Call& call = std::get<Call>(program.steps[*write.step]);
  const std::int64_t slot = position / element_bytes(program[call.result].storage.element);
  const auto source = junk_source(store, program, call, *write.call_inputs, slot);
  if (!source) return std::nullopt;
  const BufferId buffer = inputs_of(call)[source->input];
  Bytes byte = source->slot * element_bytes(program[buffer].storage.element);
  while (!store.is_junk((*write.call_inputs)[source->input], byte)) ++byte;
  return Read{write.step, buffer, locate(program, buffer, write.trip), byte, id};
}

Bytes first_differing_byte(Terms& terms, Label a, Label b, Bytes size) {
  Bytes byte = 0;
  while (byte + 1 < size && terms.byte_of(a, size, byte) == terms.byte_of(b, size, byte)) ++byte;
  return byte;
}

std::string element_name(const std::string& tensor, const Shape& coordinates) {
  return fmt::format("{}[{}]", tensor, fmt::join(coordinates, ","));
}

std::string name_of(ElementType type) {
  if (type.format == Format::F8) return fmt::format("f8<{}>", type.scale);
  return type == kF16 ? "f16" : "f32";
}

/// In hex, if every byte is known. A zero, which may have any size, has none.
std::optional<std::string> literal_digits(const Terms& terms, Label label) {
  if (label == kZero) return "";
  const Expression parts = terms.expression(label);
  if (parts.op == Operator::Literal) return fmt::format("{:02x}", label.index);
  if (parts.op != Operator::Join) return std::nullopt;
  const auto low = literal_digits(terms, parts.first);
  const auto high = literal_digits(terms, parts.second);
  if (!low || !high) return std::nullopt;
  return fmt::format("{0:0>{2}}{1:0>{2}}", *high, *low, std::max(low->size(), high->size()));
}

/// The outer levels of an expression.
std::string describe(const Terms& terms, Label label, int depth = 3) {
  if (is_constant(label.term)) return label == kZero ? "0" : "junk";
  const Expression parts = terms.expression(label);
  if (parts.op == Operator::Input) {
    return element_name(terms.input_name(parts), coordinates_of(terms.input_shape(parts), label.index));
  }
  if (const auto digits = literal_digits(terms, label)) return "0x" + *digits;
  if (parts.op == Operator::Opaque) return terms.call_name(parts) + "(...)";
  if (parts.op == Operator::Dot) return "gemm(...)";
  if (parts.op == Operator::Normalize) return fmt::format("normalize(...)[{}]", label.index);
  if (parts.op == Operator::Softmax) return fmt::format("softmax(...)[{}]", label.index);
  if (parts.op == Operator::BlockSoftmax) return fmt::format("block_softmax(...)[{}]", label.index);
  if (parts.op == Operator::Merge) return fmt::format("merge(...)[{}]", label.index);
  if (parts.op == Operator::Fold) return "fold(...)";
  if (depth == 0) return "...";
  std::string first = describe(terms, parts.first, depth - 1);
  std::string second = describe(terms, parts.second, depth - 1);
  switch (parts.op) {
    case Operator::Add:
    case Operator::Mul:
      // The order of the operands follows the order in which terms were met, and a message must not.
      if (second < first) std::swap(first, second);
      return fmt::format("{}({}, {})", parts.op == Operator::Add ? "add" : "mul", first, second);
    case Operator::Sub: return fmt::format("sub({}, {})", first, second);
    case Operator::Div: return fmt::format("div({}, {})", first, second);
    case Operator::Gelu: return fmt::format("gelu({})", first);
    case Operator::MixGelu: return fmt::format("mix_gelu({})", first);
    case Operator::Cast:
      if (cast_source(parts).format == Format::F8) first += " as " + name_of(cast_source(parts));
      return fmt::format("{}({})", name_of(cast_target(parts)), first);
    case Operator::Formula: return fmt::format("{}({})", terms.formula_use(parts.detail).kernel.name, first);
    case Operator::Pair: return first + ", " + second;
    case Operator::Quiet: return fmt::format("f16(f32({}))", first);
    case Operator::PlusZero: return fmt::format("add(0, {})", first);
    case Operator::Low: return fmt::format("low({})", first);
    case Operator::High: return fmt::format("high({})", first);
    case Operator::Join:
      if (first == second && first.ends_with("(...)")) return first;
      return fmt::format("join({}, {})", first, second);
    default: throw InternalError("a term has no description");
  }
}

}  // namespace

Failure blame_loss(const TileProgram& program, const History& history, const char* obligation,
                   std::optional<std::size_t> reader, BufferId buffer, const Loss& loss, std::string_view wanted) {
  const bool is_survival = std::string_view(obligation) == obligation::kPaddingSurvival;
  const std::optional<std::size_t> writer = loss.write ? history[*loss.write].step : std::nullopt;
  return failure_at(program, obligation, reader && is_survival ? reader : writer, buffer, loss.byte,
                    fmt::format("{}{}: {}", describe_read(program, reader, buffer, loss.byte),
                                is_survival ? fmt::format(" and is not known to be {}", wanted) : "",
                                describe_writer(program, history, loss.write, buffer)));
}

Failure blame_junk(const TileProgram& program, const Walk& walk, Store& store, const Port& port, const Shard& shard,
                   const Shape& element) {
  const History& history = *walk.history;
  Shape coordinates = element;
  std::ranges::transform(coordinates, shard.origin, coordinates.begin(), std::plus{});
  const std::string effect = "junk reaches " + element_name(port.name, coordinates);
  const Storage& storage = program[shard.buffer].storage;
  Read read = final_read(program, history, shard.buffer, slot_of(storage, element) * element_bytes(storage.element));
  const auto holds_junk = [&] {
    return store.is_junk(history.read({read.buffer, read.location, plain_region(read.address(), 1)}), 0);
  };
  while (!holds_junk()) ++read.byte;

  // Past a write through another buffer, the story is that buffer's, and not the cause.
  std::optional<WriteId> writer = read.writer(history);
  while (writer && !read.is_foreign(history[*writer])) {
    const auto earlier = junk_read_by(program, history, store, *writer, read.address());
    if (!earlier) break;
    const std::optional<WriteId> earlier_writer = earlier->writer(history);
    if (!history.remembers(earlier_writer.value_or(0), earlier->time)) {
      const std::optional<std::size_t> suspect = history[*writer].suspect;
      if (!suspect) break;
      Failure failure = walk.suspects[*suspect];
      failure.message = fmt::format("{}; {}", effect, failure.message);
      return failure;
    }
    read = *earlier;
    writer = earlier_writer;
  }

  const char* name = obligation::kDefined;
  if (writer && history.last_write(read.location.memory, read.address(), *writer, read.location.root) &&
      read.is_foreign(history[*writer])) {
    name = obligation::kAlias;
  }
  if (is_padding(program[read.buffer].storage, read.byte)) name = obligation::kPaddingSurvival;
  const bool skipped_by_host = writer && !history[*writer].step;
  return failure_at(
      program, name, read.step, read.buffer, read.byte,
      fmt::format("{}: {}, and {}", effect, describe_read(program, read.step, read.buffer, read.byte),
                  describe_writer(program, history, skipped_by_host ? std::nullopt : writer, read.buffer)));
}

Failure blame_parameter(const TileProgram& program, const History& history, Store& store, BufferId buffer,
                        const Labels& before, const Labels& after) {
  const Bytes size = element_bytes(program[buffer].storage.element);
  const std::int64_t slot = first_difference(before, after);
  const Bytes byte = slot * size + first_differing_byte(store.terms(), before.at(slot), after.at(slot), size);
  const Read read = final_read(program, history, buffer, byte);
  const WriteId writer = *read.writer(history);
  return failure_at(
      program, read.is_foreign(history[writer]) ? obligation::kAlias : obligation::kParameter, history[writer].step,
      buffer, byte,
      fmt::format("the parameter byte {}[{}] on tile {} does not end as it began: {}", program[buffer].name, byte,
                  program[buffer].tile, describe_writer(program, history, writer, buffer)));
}

Failure blame_difference(const Program& after, const Walk& walk, Store& store, const std::string& output,
                         const TensorType& type, const Labels& expected, const Labels& found) {
  Terms& terms = store.terms();
  const std::int64_t position = first_difference(expected, found);
  const Shape element = coordinates_of(type.shape, position);
  const Bytes size = element_bytes(type.element);
  const Bytes byte = first_differing_byte(terms, expected.at(position), found.at(position), size);
  const std::string was = describe(terms, expected.at(position));
  const std::string is = describe(terms, found.at(position));
  const std::string message =
      was == is ? fmt::format("{} is {} with other operands, or in another order", element_name(output, element), is)
                : fmt::format("{} was {}, and is {}", element_name(output, element), was, is);
  const auto* program = std::get_if<TileProgram>(&after);
  if (program == nullptr) return {obligation::kRefinement, message, std::nullopt, 0, output, position * size + byte};

  for (const Shard& shard : std::ranges::find(program->outputs, output, &Port::name)->shards) {
    const Storage& storage = (*program)[shard.buffer].storage;
    Shape local = element;
    std::ranges::transform(local, shard.origin, local.begin(), std::minus{});
    const auto is_inside = [](std::int64_t index, std::int64_t extent) { return index >= 0 && index < extent; };
    if (!std::ranges::equal(local, storage.logical, is_inside)) continue;

    const History& history = *walk.history;
    const Read read = final_read(*program, history, shard.buffer, slot_of(storage, local) * size + byte);
    const WriteId id = *read.writer(history);
    const Write& write = history[id];
    Failure failure = failure_at(*program, obligation::kRefinement, write.step, shard.buffer, read.byte, message);
    if (read.is_foreign(write)) {
      failure = blame_loss(*program, history, obligation::kAlias, std::nullopt, shard.buffer, {read.byte, id});
    } else if (write.suspect) {
      failure = walk.suspects[*write.suspect];
    } else {
      return failure;
    }
    failure.message = fmt::format("{}; {}", message, failure.message);
    return failure;
  }
  throw InternalError("no shard holds an element of an output");
}

}  // namespace tileproof::smt
