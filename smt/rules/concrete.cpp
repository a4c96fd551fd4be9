#include "smt/rules/concrete.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "compiler/ir/limits.h"
#include "compiler/kernels/fill.h"
#include "compiler/kernels/transfer.h"

namespace tileproof::smt {
namespace {

constexpr Bytes kLargestEnd = Bytes{1} << 60;
constexpr std::int64_t kMostRowsWalked = 1 << 22;

/// The destination first.
std::vector<Span> spans_of(const Step& step) {
  if (const auto* copy = std::get_if<Copy>(&step)) return {copy->to, copy->from};
  return {std::get<Fill>(step).span};
}

/// What is wrong with the step whatever the sizes of its buffers, overlap aside.
std::optional<std::string> form_defect(const Step& step) {
  const std::vector<Span> spans = spans_of(step);
  const Bytes word = spans.size() == 1 ? kFillWordBytes : kCopyWordBytes;
  if (spans.front().width != spans.back().width || spans.front().rows != spans.back().rows) {
    return "has sides of different widths or rows";
  }
  for (const Span& span : spans) {
    if (span.width < 0 || span.rows < 0) return "has a negative width or number of rows";
    if (is_empty(span)) continue;
    if (span.offset < 0) return "starts before its buffer";
    if (span.pitch < span.width) return "has a pitch less than its width";
    if (!is_aligned(span, word)) return fmt::format("has an offset, width or pitch that is no multiple of {}", word);
  }
  return std::nullopt;
}

__int128_t wide_end(const Span& span) {
  return is_empty(span) ? 0 : __int128_t{span.rows - 1} * span.pitch + span.offset + span.width;
}

/// The row of the span that holds the byte.
std::optional<std::int64_t> row_of(const Span& span, Bytes byte) {
  if (is_empty(span) || byte < span.offset || byte >= end_of(span)) return std::nullopt;
  if ((byte - span.offset) % span.pitch >= span.width) return std::nullopt;
  return (byte - span.offset) / span.pitch;
}

struct OverlapSearch {
  std::optional<RowOverlap> found{};
  bool complete = true;
};

/// Two ranges meet only if one of them holds the first byte of the other.
OverlapSearch find_overlap(const std::vector<Step>& steps, std::size_t index) {
  const auto* copy = std::get_if<Copy>(&steps[index]);
  if (copy == nullptr || copy->to.buffer != copy->from.buffer || is_empty(copy->to)) return {};
  const auto& [to, from] = *copy;
  if (end_of(to) <= from.offset || end_of(from) <= to.offset) return {};
  for (std::int64_t row = 0; row < std::min(to.rows, kMostRowsWalked); ++row) {
    if (const auto other = row_of(from, to.offset + row * to.pitch)) return {RowOverlap{index, row, *other}};
    if (const auto other = row_of(to, from.offset + row * from.pitch)) return {RowOverlap{index, *other, row}};
  }
  return {.complete = to.rows <= kMostRowsWalked};
}

using Place = std::pair<BufferId, Bytes>;

/// Where the byte that ends up at `place` began. Nothing if a fill made it.
std::optional<Place> origin(const std::vector<Step>& steps, Place place) {
  for (const Step& step : std::views::reverse(steps)) {
    const std::vector<Span> spans = spans_of(step);
    const Span& to = spans.front();
    const auto row = to.buffer == place.first ? row_of(to, place.second) : std::nullopt;
    if (!row) continue;
    if (spans.size() == 1) return std::nullopt;
    const Span& from = spans.back();
    place = {from.buffer, from.offset + *row * from.pitch + (place.second - to.offset - *row * to.pitch)};
  }
  return place;
}

std::optional<std::string> content_fault(const Rule& rule, const RuleInstance& instance, Bytes suspect) {
  std::vector<Bytes> probes;
  for (const auto* side : {&instance.before, &instance.after}) {
    for (const Step& step : *side) {
      const Span to = spans_of(step).front();
      if (!is_empty(to)) probes.insert(probes.end(), {to.offset, to.offset + to.width, end_of(to) - 1});
    }
  }
  probes.push_back(suspect);
  const auto describe = [&](const std::optional<Place>& place) {
    return place ? fmt::format("the old {}[{}]", rule.buffers[index_of(place->first)].name, place->second) : "zero";
  };
  for (std::size_t buffer = 0; buffer < rule.buffers.size(); ++buffer) {
    if (rule.buffers[buffer].scratch) continue;
    for (const Bytes byte : probes) {
      const auto wanted = origin(instance.before, {buffer_id(buffer), byte});
      const auto found = origin(instance.after, {buffer_id(buffer), byte});
      if (wanted == found) continue;
      return fmt::format("'before' leaves {} in byte {} of {}, and 'after' leaves {}", describe(wanted), byte,
                         rule.buffers[buffer].name, describe(found));
    }
  }
  return std::nullopt;
}

std::vector<BufferId> own_buffers(const Rule& rule) {
  std::vector<BufferId> buffers(rule.buffers.size());
  for (std::size_t index = 0; index < buffers.size(); ++index) buffers[index] = buffer_id(index);
  return buffers;
}

bool judge_before(const Rule& rule, RuleInstance& instance) {
  for (const RuleStep& pattern : rule.before) {
    const Evaluated<Step> evaluated = instantiate(pattern, instance.values, own_buffers(rule));
    const auto* step = std::get_if<Step>(&evaluated);
    if (step == nullptr || form_defect(*step)) return false;
    for (const Span& span : spans_of(*step)) {
      if (wide_end(span) > kLargestEnd) return false;
      Bytes& size = instance.sizes[index_of(span.buffer)];
      size = std::max(size, round_up(static_cast<Bytes>(wide_end(span)), 8));
    }
    instance.before.push_back(*step);
    const OverlapSearch overlap = find_overlap(instance.before, instance.before.size() - 1);
    instance.overlap = overlap.found;
    if (overlap.found || !overlap.complete) return false;
  }
  return true;
}

/// What is wrong with the last step of `after` so far.
std::optional<std::string> last_step_defect(const Rule& rule, const RuleInstance& instance) {
  if (auto defect = form_defect(instance.after.back())) return defect;
  for (const Span& span : spans_of(instance.after.back())) {
    const std::size_t buffer = index_of(span.buffer);
    if (wide_end(span) <= instance.sizes[buffer]) continue;
    return fmt::format("leaves {}, which has {} bytes", rule.buffers[buffer].name, instance.sizes[buffer]);
  }
  if (find_overlap(instance.after, instance.after.size() - 1).found) return "reads a byte that it also writes";
  return std::nullopt;
}

std::optional<std::string> judge_after(const Rule& rule, RuleInstance& instance, Bytes suspect) {
  std::optional<std::string> fault;
  for (const RuleStep& pattern : rule.after) {
    const Evaluated<Step> evaluated = instantiate(pattern, instance.values, own_buffers(rule));
    const auto* step = std::get_if<Step>(&evaluated);
    if (step == nullptr && std::get<NoValue>(evaluated) == NoValue::Overflow) return fault;
    // A program cannot divide, so a step that is just as meaningless stands in for one that divides by zero.
    instance.after.push_back(step != nullptr ? *step : Fill{plain_span(buffer_id(pattern.to.buffer), 0, -8)});
    if (fault) continue;
    if (const auto defect = step != nullptr ? last_step_defect(rule, instance) : "divides by zero") {
      fault = fmt::format("in 'after', {} {}", to_text(rule, pattern), *defect);
    }
  }
  return fault ? fault : content_fault(rule, instance, suspect);
}

}  // namespace

RuleInstance judge_instance(const Rule& rule, RuleValues values, Bytes suspect) {
  RuleInstance instance{.values = {values.begin(), values.end()}, .sizes = std::vector<Bytes>(rule.buffers.size(), 8)};
  instance.applies = std::ranges::all_of(values, [](std::int64_t value) { return value >= 0; }) &&
                     meets_requirements(rule, values) && judge_before(rule, instance);
  if (instance.applies) instance.fault = judge_after(rule, instance, suspect);
  return instance;
}

std::optional<TileProgram> as_program(const Rule& rule, std::span<const Bytes> sizes, std::vector<Step> steps) {
  TileProgram program{.name = rule.name, .steps = std::move(steps)};
  Bytes end = program.machine.sram_begin;
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    end += sizes[index];
    if (end > kMaxAddress) return std::nullopt;
    const Storage storage = dense_storage(kF16, {sizes[index] / element_bytes(kF16)});
    const BufferId buffer = add_buffer(program, {.name = rule.buffers[index].name, .storage = storage});
    program.inputs.push_back(whole_port(program, Role::Input, buffer));
    if (!rule.buffers[index].scratch) program.outputs.push_back(whole_port(program, Role::Output, buffer));
  }
  program.machine.sram_end = std::max(program.machine.sram_end, end);
  if (find_defect(program)) return std::nullopt;
  return program;
}

}  // namespace tileproof::smt
