#include "props/oracles/explain.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "compiler/ir/text.h"
#include "interp/numbers/numbers.h"
#include "interp/orders.h"

namespace tileproof {
namespace {

using interp::FaultKind;
using interp::History;
using interp::Place;

Finding headed(FaultKind kind) {
  switch (kind) {
    case FaultKind::Bounds: return {.kind = FindingKind::Bounds, .headline = "an access is out of bounds"};
    case FaultKind::Alignment: return {.kind = FindingKind::Alignment, .headline = "an access is misaligned"};
    case FaultKind::Operands: return {.kind = FindingKind::Operands, .headline = "a step cannot take its operands"};
    case FaultKind::Overlap: return {.kind = FindingKind::Overlap, .headline = "bytes that must be disjoint overlap"};
    case FaultKind::Memory: return {.kind = FindingKind::Memory, .headline = "a memory rule is broken"};
    case FaultKind::Junk: return {.kind = FindingKind::Junk, .headline = "junk reaches an output"};
    case FaultKind::Padding: return {.kind = FindingKind::Padding, .headline = "padding is not as promised"};
    case FaultKind::Parameter: return {.kind = FindingKind::Parameter, .headline = "a parameter is overwritten"};
  }
  throw InternalError("a fault has no kind");
}

std::string value_text(const HostTensor& tensor, std::int64_t element, bool with_bits) {
  const Bytes size = element_bytes(tensor.type.element);
  const double value = interp::decode(tensor.type.element, &tensor.bytes[element * size]);
  std::uint32_t bits = 0;
  std::memcpy(&bits, &tensor.bytes[element * size], size);
  const std::string text = std::isnan(value) ? "NaN" : fmt::format("{:.{}g}", value, size == 4 ? 9 : 5);
  return with_bits ? fmt::format("{} ({:#x})", text, bits) : text;
}

/// An exchange is too long to quote.
std::string quote(const TileProgram& program, const interp::Hop& hop) {
  const Step& step = program.steps[hop.step];
  if (!std::holds_alternative<Exchange>(step)) return '`' + to_text(program, step) + '`';
  return hop.read ? "a send from " + program[hop.read->buffer].name : "a send";
}

std::string word_of(const TileProgram& program, std::size_t step) {
  return std::holds_alternative<Exchange>(program.steps[step]) ? "send" : std::string(step_word(program.steps[step]));
}

void name_statements(Finding& finding, const TileProgram& program, const History& history) {
  const std::size_t readers = history.hops.size() - (history.origin == History::Origin::Step ? 1 : 0);
  if (history.origin == History::Origin::Host) finding.writer = "host";
  if (history.origin == History::Origin::Step) finding.writer = word_of(program, history.hops.back().step);
  finding.reader = readers == 0 ? "output" : word_of(program, history.hops[readers - 1].step);
  const Storage& source = program[history.source.buffer].storage;
  const auto at = interp::coordinates_at(source, history.source.byte);
  finding.from_padding = at && !interp::is_logical(source, *at);
}

/// Each cell is as many bytes as it takes to fit the line.
std::string picture(const std::vector<bool>& junk) {
  constexpr std::int64_t kMostCells = 32;
  const std::int64_t cell = 2 * ceil_div(std::ssize(junk), 2 * kMostCells);
  std::string cells;
  for (auto first = junk.begin(); first < junk.end(); first += std::min(cell, junk.end() - first)) {
    const auto end = first + std::min(cell, junk.end() - first);
    const auto count = std::count(first, end, true);
    cells += count == 0 ? "█" : (count == end - first ? "░" : "▒");
  }
  return cells;
}

std::string region_text(const TileProgram& program, const History& history) {
  const Buffer& buffer = program[history.source.buffer];
  const auto at = interp::coordinates_at(buffer.storage, history.source.byte);
  if (!at) return "the slack after " + buffer.name;
  if (interp::is_logical(buffer.storage, *at))
    return fmt::format("from element {}[{}] on", buffer.name, fmt::join(*at, ","));
  const auto* call = history.hops.empty() ? nullptr : std::get_if<Call>(&program.steps[history.hops.back().step]);
  if (call != nullptr && call->kernel == Kernel::Gemm && history.source.buffer != call->result) {
    const std::size_t k_axis = at->size() - (buffer.storage.order.kind == OrderKind::AmpLeft ? 1 : 2);
    if ((*at)[k_axis] >= buffer.storage.logical[k_axis]) return "the K padding of " + buffer.name;
  }
  return "padding of " + buffer.name;
}

std::string junk_story(const TileProgram& program, const History& history) {
  const std::vector<bool>& junk = history.junk;
  const Bytes begin = history.source.byte;
  Bytes end = begin + 1;
  while (end < std::ssize(junk) && junk[end]) ++end;
  const std::string& name = program[history.source.buffer].name;
  const std::string reader = history.hops.empty() ? "The host" : word_of(program, history.hops.back().step);
  return fmt::format("{} reads {}[{}:{}], {}, which nothing wrote:  {}  {}\n", reader, name, begin, end,
                     region_text(program, history), name, picture(junk));
}

std::string writer_story(const TileProgram& program, const History& history) {
  if (history.origin == History::Origin::Nothing) return junk_story(program, history);
  const Buffer& source = program[history.source.buffer];
  const auto at = interp::coordinates_at(source.storage, history.source.byte);
  const std::string origin = history.origin == History::Origin::Step ? quote(program, history.hops.back())
                             : at ? fmt::format("the host, as {}[{}]", source.name, fmt::join(*at, ","))
                                  : "the host";
  if (history.hops.size() == (history.origin == History::Origin::Step ? 1U : 0U))
    return fmt::format("It was last written by {}.\n", origin);
  return fmt::format("It was last written by {}, and came from {}.\n", quote(program, history.hops.front()), origin);
}

/// Where an element of an output lies.
Place place_of(const TileProgram& program, const Port& port, Shape coordinates) {
  for (const Shard& shard : port.shards) {
    const Storage& storage = program[shard.buffer].storage;
    Shape local = coordinates;
    std::ranges::transform(coordinates, shard.origin, local.begin(), std::minus{});
    if (std::ranges::min(local) >= 0 && interp::is_logical(storage, local))
      return {shard.buffer, interp::element_offset(storage, local)};
  }
  throw InternalError("no shard holds an element of " + port.name);
}

/// The element of an output that lies at `place`.
std::optional<Difference> element_at(const TileProgram& program, Place place) {
  const auto local = interp::coordinates_at(program[place.buffer].storage, place.byte);
  for (const Port& port : program.outputs) {
    const auto shard = std::ranges::find(port.shards, place.buffer, &Shard::buffer);
    if (!local || shard == port.shards.end()) continue;
    return Difference{port.name, element_of(port, *shard, *local)};
  }
  return std::nullopt;
}

std::string element_text(const Difference& at, const Tensors& outputs) {
  return fmt::format("{}[{}]", at.output,
                     fmt::join(interp::coordinates_of(at.element, outputs.at(at.output).type.shape), ","));
}

std::string comparison(const Difference& at, const Tensors& expected, const Tensors& actual, Sides sides) {
  const HostTensor& before = expected.at(at.output);
  const HostTensor& after = actual.at(at.output);
  const bool alike = value_text(before, at.element, false) == value_text(after, at.element, false);
  return fmt::format("is {} {} and {} {}.\n", value_text(before, at.element, alike), sides.before,
                     value_text(after, at.element, alike), sides.after);
}

}  // namespace

std::int64_t element_of(const Port& port, const Shard& shard, Shape at) {
  std::ranges::transform(at, shard.origin, at.begin(), std::plus{});
  return interp::flat_index(at, port.type.shape, at.size());
}

std::optional<Difference> find_difference(const Tensors& expected, const Tensors& actual) {
  for (const auto& [name, tensor] : expected) {
    // Equality is far faster to find than the place of a difference.
    if (tensor.bytes == actual.at(name).bytes) continue;
    const auto byte = std::ranges::mismatch(tensor.bytes, actual.at(name).bytes).in1;
    if (byte != tensor.bytes.end())
      return Difference{name, (byte - tensor.bytes.begin()) / element_bytes(tensor.type.element)};
  }
  return std::nullopt;
}

Finding explain_fault(const TileProgram& program, const TrialData& data, const interp::Execution& run,
                      const Tensors* expected, Sides sides) {
  const interp::Fault& fault = *run.fault;
  Finding finding = headed(fault.kind);
  finding.focus = program[fault.place.buffer].name;
  if (fault.kind <= FaultKind::Memory) {
    if (fault.step) finding.writer = word_of(program, *fault.step);
    finding.story =
        fmt::format("{} on tile {}: {}.\n",
                    fault.step ? fmt::format("Step {}, {},", *fault.step + 1, finding.writer) : "A declaration",
                    fault.tile, fault.message);
    return finding;
  }
  const History history = interp::trace(program, data.inputs, data.junk, fault.place);
  name_statements(finding, program, history);
  const auto element =
      fault.kind == FaultKind::Junk && expected != nullptr ? element_at(program, fault.place) : std::nullopt;
  if (element) {
    const Tensors& actual = run.outputs;
    const std::string was = value_text(expected->at(element->output), element->element, false);
    const std::string now = value_text(actual.at(element->output), element->element, false);
    finding.story = fmt::format("{} on tile {} is {} {} and {} {}.\n", element_text(*element, actual), fault.tile, was,
                                sides.before, now == was ? "depends on junk" : now, sides.after);
  } else {
    finding.story = fmt::format("On tile {}, {}.\n", fault.tile, fault.message);
  }
  finding.story += writer_story(program, history);
  return finding;
}

Finding explain_difference(const Program& after, const TrialData& data, const Tensors& expected, const Tensors& actual,
                           const Difference& difference, Sides sides) {
  Finding finding{
      .kind = FindingKind::Mismatch, .headline = "an output changes", .story = element_text(difference, actual)};
  const auto* program = std::get_if<TileProgram>(&after);
  if (program == nullptr) {
    const Graph& graph = std::get<Graph>(after);
    finding.writer = op_word(std::ranges::find(graph.ops, difference.output, &Op::name)->kind);
    finding.story += ' ' + comparison(difference, expected, actual, sides);
    return finding;
  }
  const Port& port = *std::ranges::find(program->outputs, difference.output, &Port::name);
  Place place = place_of(*program, port, interp::coordinates_of(difference.element, port.type.shape));
  const Bytes first = difference.element * element_bytes(port.type.element);
  for (Bytes byte = first; expected.at(port.name).bytes[byte] == actual.at(port.name).bytes[byte]; ++byte) ++place.byte;
  const History history = interp::trace(*program, data.inputs, data.junk, place);
  name_statements(finding, *program, history);
  finding.focus = (*program)[place.buffer].name;
  finding.story += fmt::format(" on tile {} {}{}", (*program)[place.buffer].tile,
                               comparison(difference, expected, actual, sides), writer_story(*program, history));
  return finding;
}

Finding explain_disagreement(const TileProgram& program, const TrialData& data, Place place, std::uint8_t interpreted,
                             std::uint8_t simulated) {
  const Buffer& buffer = program[place.buffer];
  Finding finding{
      .kind = FindingKind::Disagreement, .headline = "the simulator and the interpreter differ", .focus = buffer.name};
  const History history = interp::trace(program, data.inputs, data.junk, place);
  name_statements(finding, program, history);
  finding.story =
      fmt::format("Byte {} of {} on tile {} is {:#04x} in the interpreter and {:#04x} in the simulator.\n{}",
                  place.byte, buffer.name, buffer.tile, interpreted, simulated, writer_story(program, history));
  return finding;
}

}  // namespace tileproof
