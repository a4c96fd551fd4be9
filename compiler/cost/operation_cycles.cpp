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

class Owners {
 public:
  explicit Owners(const TileProgram& program) {
    for (const Buffer& buffer : program.buffers) names_.insert(buffer.name);
  }

  std::string of(std::string_view name) const {
    std::string_view owner = name;
    for (std::size_t cut = 0; (cut = name.rfind('_')) != std::string_view::npos && cut > 0;) {
      const std::string_view suffix = name.substr(cut + 1);
      // A value may itself be called `add_5`, and then has shards, or `row_sum`, where no buffer is called `row`.
      const bool is_place = is_number(suffix.starts_with("at") ? suffix.substr(2) : suffix) && !has_shards(name);
      if (!is_place && std::ranges::count(kWorkingSuffixes, suffix) == 0) break;
      name = name.substr(0, cut);
      if (names_.contains(name) || has_shards(name)) owner = name;
    }
    return std::string(owner);
  }

 private:
  bool has_shards(std::string_view name) const { return names_.contains(std::string(name) + "_0"); }

  std::unordered_set<std::string_view> names_;
};

std::string owner_of(const TileProgram& program, const Owners& owners, const Step& step) {
  std::map<BufferId, Bytes> by_buffer;
  for_each_access(program, step, [&](const Span& span, bool is_write) {
    if (is_write) by_buffer[span.buffer] += span.rows * span.width;
  });
  std::map<std::string, Bytes> by_owner;
  for (const auto& [buffer, bytes] : by_buffer) by_owner[owners.of(program[buffer].name)] += bytes;
  const auto most = std::ranges::max_element(by_owner, {}, [](const auto& entry) { return entry.second; });
  return most == by_owner.end() ? "(nothing)" : most->first;
}

}  // namespace

std::map<std::string, Cycles> critical_cycles_by_operation(const TileProgram& program, const Timeline& timeline) {
  std::map<std::uint32_t, Cycles> by_step;
  for (const Event& event : timeline.critical_path) by_step[event.step] += event.end - event.start;
  const Owners owners(program);
  std::map<std::string, Cycles> shares;
  for (const auto& [step, cycles] : by_step) shares[owner_of(program, owners, program.steps[step])] += cycles;
  return shares;
}

}  // namespace tileproof
