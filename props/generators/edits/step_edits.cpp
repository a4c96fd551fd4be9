#include <algorithm>
#include <bit>
#include <set>

#include "compiler/analysis/footprint.h"
#include "compiler/kernels/steps.h"
#include "props/generators/edits/slices.h"

namespace tileproof {
namespace {

/// Edits that need a try for every buffer or step wait until the program is this small.
constexpr std::size_t kFewSteps = 80;

/// One step, or one send of an exchange: what `count_steps` counts.
struct Unit {
  std::size_t step = 0;
  std::optional<std::size_t> send{};
};

std::vector<Unit> units_of(const TileProgram& program) {
  std::vector<Unit> units;
  for (std::size_t step = 0; step < program.steps.size(); ++step) {
    const std::size_t sends = sends_of(program.steps[step]).size();
    if (sends == 0 && !is_loop_marker(program.steps[step])) units.push_back({step});
    for (std::size_t send = 0; send < sends; ++send) units.push_back({step, send});
  }
  return units;
}

void remove_units(TileProgram& program, std::size_t first, std::size_t end, Feeding feeding) {
  const std::vector<Unit> units = units_of(program);
  std::vector<bool> doomed(program.steps.size());
  std::set<BufferId> written;
  for (std::size_t index = std::min(end, units.size()); index-- > first;) {
    const Unit& unit = units[index];
    Step& step = program.steps[unit.step];
    auto* exchange = unit.send ? &std::get<Exchange>(step) : nullptr;
    for (const Span& span : exchange != nullptr ? exchange->sends[*unit.send].to : accesses(program, step).writes) {
      written.insert(resolve(program, span.buffer).root);
    }
    if (exchange != nullptr) exchange->sends.erase(exchange->sends.begin() + static_cast<std::ptrdiff_t>(*unit.send));
    doomed[unit.step] = exchange == nullptr || exchange->sends.empty();
  }
  remove_steps(program, doomed);
  if (feeding == Feeding::Nothing) return;
  feed(program, written, feeding);
  drop_idle_inputs(program);
}

/// The fill, copy or send as a copy to its first receiver. A fill is its own source.
std::optional<Copy> as_copy(const TileProgram& program, const Unit& unit) {
  const Step& step = program.steps[unit.step];
  if (const auto* fill = std::get_if<Fill>(&step)) return Copy{fill->span, fill->span};
  if (const auto* copy = std::get_if<Copy>(&step)) return *copy;
  if (!unit.send) return std::nullopt;
  const Send& send = std::get<Exchange>(step).sends[*unit.send];
  return Copy{send.to[0], send.from};
}

/// Whether arithmetic on the span cannot overflow.
bool is_sane(const TileProgram& program, const Span& span) {
  return span.offset >= 0 && span.width > 0 && span.rows > 0 && span.pitch >= span.width &&
         std::max({span.offset, span.rows, span.pitch}) <=
             std::min(allocated_bytes(program[span.buffer].storage), kMaxElements);
}

/// Makes the first row that `chosen` writes the only output. A whole buffer is safe to observe only with all of its
/// writers, and one row needs few: those from other sources go, unless they write part of it. If `at` gives its place
/// among the units, so do those from its own source that are not next to it.
void observe_row(TileProgram& program, const Copy& chosen, std::optional<std::size_t> at) {
  constexpr Bytes kViewAlign = 8;
  const Span& row = chosen.to;
  const Buffer& buffer = program[row.buffer];
  if (!is_sane(program, row)) return;
  const Bytes begin = round_down(row.offset, kViewAlign);
  const BufferId view = add_buffer(program, {buffer.name + "_row",
                                             buffer.tile,
                                             dense_storage(kF16, {ceil_div(row.offset + row.width - begin, 2)}),
                                             {},
                                             ViewOf{row.buffer, begin}});
  program.outputs = {whole_port(program, Role::Output, view)};
  const std::vector<Unit> units = units_of(program);
  for (std::size_t index = units.size(); index-- > 0;) {
    const auto other = as_copy(program, units[index]);
    const bool is_near = !at || (index + 1 >= *at && index <= *at + 1);
    if (!other || other->to.buffer != row.buffer || (is_near && other->from.buffer == chosen.from.buffer)) continue;
    if (!is_sane(program, other->to) ||
        !offsets_overlap(other->to, plain_span({}, begin, row.offset + row.width - begin)))
      remove_units(program, index, index + 1, Feeding::Nothing);
  }
}

void unwrap_loop(TileProgram& program, std::size_t repeat) {
  std::vector<bool> doomed(program.steps.size());
  doomed[repeat] = doomed[end_of_statement(program.steps, repeat) - 1] = true;
  remove_steps(program, doomed);
}

}  // namespace

std::vector<TileEdit> step_edits(const TileProgram& program, const std::string& focus, bool narrowly) {
  constexpr int kAnyDepth = 1 << 20;
  std::vector<TileEdit> edits;
  if (const auto found = std::ranges::find(program.buffers, focus, &Buffer::name); found != program.buffers.end()) {
    const BufferId buffer = buffer_id(found - program.buffers.begin());
    for (const int depth : {kAnyDepth, 0, 1, 2, 4}) edits.push_back(slice_edit(buffer, depth));
    edits.emplace_back([=](TileProgram& edited) { observe_only(edited, buffer); });
  }
  edits.emplace_back([](TileProgram& edited) { slice(edited, roots_of(edited, edited.outputs), kAnyDepth); });
  const std::size_t units = count_steps(program);
  for (std::size_t length = std::bit_ceil(units); length >= 1; length /= 2) {
    for (std::size_t first = 0; first < units; first += length) {
      for (const Feeding feeding : {Feeding::Nothing, Feeding::Everything, Feeding::LogicalElements}) {
        edits.emplace_back([=](TileProgram& edited) { remove_units(edited, first, first + length, feeding); });
      }
    }
  }
  for (std::size_t step = 0; step < program.steps.size(); ++step) {
    if (std::holds_alternative<Repeat>(program.steps[step]))
      edits.emplace_back([=](TileProgram& edited) { unwrap_loop(edited, step); });
  }
  for (std::size_t index = 0; index < program.buffers.size() && units <= kFewSteps; ++index) {
    edits.push_back(slice_edit(buffer_id(index), kAnyDepth));
    edits.emplace_back([=](TileProgram& edited) { observe_only(edited, buffer_id(index)); });
  }
  const std::vector<Unit> few = units <= kFewSteps ? units_of(program) : std::vector<Unit>{};
  for (std::size_t index = 0; index < few.size(); ++index) {
    const auto copy = as_copy(program, few[index]);
    if (!copy) continue;
    const auto observe = [&](const Copy& row) {
      const auto at = narrowly ? std::optional(index) : std::nullopt;
      edits.emplace_back([=](TileProgram& edited) { observe_row(edited, row, at); });
    };
    observe(*copy);
    if (Copy last = *copy; last.to.rows > 1 && is_sane(program, last.to)) {
      last.to = plain_span(last.to.buffer, end_of(last.to) - last.to.width, last.to.width);
      observe(last);
    }
  }
  for (std::int64_t index = 0; index < std::ssize(program.outputs) && program.outputs.size() > 1; ++index) {
    edits.emplace_back([=](TileProgram& edited) { edited.outputs.erase(edited.outputs.begin() + index); });
  }
  edits.emplace_back([](TileProgram& edited) { drop_idle_inputs(edited); });
  return edits;
}

}  // namespace tileproof
