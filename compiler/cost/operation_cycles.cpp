#include <algorithm>
#include <array>
#include <unordered_set>

#include "compiler/cost/timeline.h"
#include "compiler/kernels/steps.h"

namespace tileproof {
namespace {

/// What the lowering and the tile passes append to a name, for a buffer that serves that value.
constexpr auto kWorkingSuffixes = std::to_array<std::string_view>(
    {"aside",  "bytes",  "keys",  "landing",    "left", "matrix", "once",   "partial",  "queries", "scores",  "seed",
     "shaped", "spread", "stack", "statistics", "sum",  "sums",   "turned", "unpacked", "values",  "weights", "wide"});

bool is_number(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

using BufferNames = std::unordered_set<std::string_view>;

std::string owner_of(const BufferNames& names, std::string_view name) {
  const auto has_shards = [&](std::string_view value) { return names.contains(std::string(value) + "_0"); };
  std::string_view owner = name;
  for (std::size_t cut = 0; (cut = name.rfind('_')) != std::string_view::npos && cut > 0;) {
    const std::string_view suffix = name.substr(cut + 1);
    // A value may itself be called `add_5`, and then has shards, or `row_sum`, where no buffer is called `row`.
    const bool is_place = is_number(suffix.starts_with("at") ? suffix.substr(2) : suffix) && !has_shards(name);
    if (!is_place && std::ranges::count(kWorkingSuffixes, suffix) == 0) break;
    name = name.substr(0, cut);
    if (names.contains(name) || has_shards(name)) owner = name;
  }
  return std::string(owner);
}

std::string owner_of(const TileProgram& program, const BufferNames& names, const Step& step) {
  std::map<BufferId, Bytes> by_buffer;
  for_each_access(program, step, [&](const Span& span, bool is_write) {
    if (is_write) by_buffer[span.buffer] += span.rows * span.width;
  });
  std::map<std::string, Bytes> by_owner;
  for (const auto& [buffer, bytes] : by_buffer) by_owner[owner_of(names, program[buffer].name)] += bytes;
  const auto most = std::ranges::max_element(by_owner, {}, [](const auto& entry) { return entry.second; });
  return most == by_owner.end() ? "(nothing)" : most->first;
}

}  // namespace

std::map<std::string, Cycles> critical_cycles_by_operation(const TileProgram& program, const Timeline& timeline) {
  std::map<std::uint32_t, Cycles> by_step;
  for (const Event& event : timeline.critical_path) by_step[event.step] += event.end - event.start;
  BufferNames names;
  for (const Buffer& buffer : program.buffers) names.insert(buffer.name);
  std::map<std::string, Cycles> shares;
  for (const auto& [step, cycles] : by_step) shares[owner_of(program, names, program.steps[step])] += cycles;
  return shares;
}

}  // namespace tileproof
