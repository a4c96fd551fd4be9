// Sequences of labels, run-length encoded.
//
// A term stands for a whole family of expressions, and an index picks one of them: (x, 7) is element 7 of the input x,
// and (Gelu(x), 7) is its GeLU. Neighbouring elements nearly always have one term and evenly spaced indices.
//
//     column 3 of x[16,40], then a K tail:    (x,3) (x,43) ... (x,603) 0 0 0 0    =    {x, 3, +40, 16} {0, 0, +0, 4}
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <span>
#include <vector>

namespace tileproof::smt {

/// The two named terms are the same at any size, and their index is always 0.
enum class Term : std::uint32_t { Zero, Junk };

constexpr bool is_constant(Term term) { return term == Term::Zero || term == Term::Junk; }

/// Indices are never negative, so their differences fit too.
struct Label {
  Term term{};
  std::int32_t index = 0;
  auto operator<=>(const Label&) const = default;
};

constexpr Label kZero{Term::Zero};
constexpr Label kJunk{Term::Junk};

struct Run {
  Term term{};
  std::int32_t index = 0;
  std::int32_t stride = 0;
  std::uint32_t count = 0;

  Label at(std::int64_t position) const { return {term, static_cast<std::int32_t>(index + position * stride)}; }

  /// Of its labels, `length` that lie `step` apart, from `first`.
  Run slice(std::int64_t first, std::int64_t length, std::int64_t step = 1) const {
    return {term, at(first).index, static_cast<std::int32_t>(length > 1 ? stride * step : 0),
            static_cast<std::uint32_t>(length)};
  }
  bool operator==(const Run&) const = default;
};

constexpr Run repeated(Label label, std::int64_t count = 1) {
  return {label.term, label.index, 0, static_cast<std::uint32_t>(count)};
}

/// The runs are always those that appending label by label would give, so equal sequences have equal runs.
class Labels {
 public:
  Labels() = default;
  explicit Labels(Run run) { append(run); }

  void append(Run run);

  void append(const Labels& all) {
    for (const Run& run : all.runs()) append(run);
  }

  /// Appends `count` labels of another sequence, `step` apart from `first`. The step may be zero or negative.
  void append(const Labels& from, std::int64_t first, std::int64_t count, std::int64_t step = 1);

  Labels slice(std::int64_t first, std::int64_t count, std::int64_t step = 1) const;
  Label at(std::int64_t position) const;
  std::int64_t size() const { return ends_.empty() ? 0 : ends_.back(); }
  const std::vector<Run>& runs() const { return runs_; }
  std::size_t footprint() const { return sizeof(Labels) + runs_.size() * (sizeof(Run) + sizeof(std::uint32_t)); }
  void clear();
  void shrink_to_fit();
  bool operator==(const Labels& other) const { return runs_ == other.runs_; }

 private:
  std::size_t run_at(std::int64_t position) const;

  std::vector<Run> runs_;
  std::vector<std::uint32_t> ends_;  ///< The position that follows each run.
};

/// Cuts two sequences of one size into pairs of equally long runs, and calls `visit(a, b, position)` on each.
void zip(const Labels& a, const Labels& b, const auto& visit) {
  std::size_t in_a = 0;
  std::size_t in_b = 0;
  std::int64_t used_a = 0;
  std::int64_t used_b = 0;
  for (std::int64_t position = 0; position < a.size();) {
    const Run& run_a = a.runs()[in_a];
    const Run& run_b = b.runs()[in_b];
    const std::int64_t count = std::min(run_a.count - used_a, run_b.count - used_b);
    visit(run_a.slice(used_a, count), run_b.slice(used_b, count), position);
    position += count;
    used_a = used_a + count < run_a.count ? used_a + count : 0;
    used_b = used_b + count < run_b.count ? used_b + count : 0;
    in_a += used_a == 0 ? 1 : 0;
    in_b += used_b == 0 ? 1 : 0;
  }
}

/// Each label, in order.
inline std::vector<Label> listed(const Labels& labels) {
  std::vector<Label> all;
  all.reserve(labels.size());
  for (const Run& run : labels.runs()) {
    for (std::int64_t at = 0; at < run.count; ++at) all.push_back(run.at(at));
  }
  return all;
}

/// A sequence as words for a key, and the reverse. The result of each begins with `prefix`.
std::vector<std::uint32_t> to_words(const Labels& labels, std::vector<std::uint32_t> prefix = {});
Labels from_words(std::span<const std::uint32_t> words, Labels prefix = {});

/// The first position at which two sequences of one size differ, or their size.
std::int64_t first_difference(const Labels& a, const Labels& b);

}  // namespace tileproof::smt
