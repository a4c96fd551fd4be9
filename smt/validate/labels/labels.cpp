#include "smt/validate/labels/labels.h"

#include <limits>

#include "compiler/ir/errors.h"
#include "smt/validate/labels/interner.h"

namespace tileproof::smt {
namespace {

/// A sequence is charged to the budget once it is complete, so one that would never be must stop by itself.
constexpr std::size_t kMaxRuns = std::size_t{1} << 26;

}  // namespace

void Labels::append(Run run) {
  if (run.count == 0) return;
  const std::int64_t end = size() + run.count;
  if (end > std::numeric_limits<std::uint32_t>::max() || runs_.size() >= kMaxRuns) {
    throw GaveUp("a value is too large or too scattered to label");
  }
  if (!runs_.empty() && runs_.back().term == run.term) {
    Run& last = runs_.back();
    if (last.count == 1) last.stride = run.index - last.index;
    if (last.index + std::int64_t{last.stride} * last.count == run.index) {
      const std::uint32_t taken = run.stride == last.stride ? run.count : 1;
      last.count += taken;
      ends_.back() += taken;
      if (taken == run.count) return;
      run = run.slice(taken, run.count - taken);
    }
  }
  if (run.count == 1) run.stride = 0;
  runs_.push_back(run);
  ends_.push_back(static_cast<std::uint32_t>(end));
}

void Labels::append(const Labels& from, std::int64_t first, std::int64_t count, std::int64_t step) {
  if (runs_.empty() && first == 0 && count == from.size() && step == 1) return void(*this = from);
  for (std::size_t index = 0; count > 0; ++index) {
    const bool is_next =
        index > 0 && index < from.ends_.size() && first >= from.ends_[index - 1] && first < from.ends_[index];
    if (!is_next) index = from.run_at(first);
    const Run& run = from.runs_[index];
    const std::int64_t skipped = first - (from.ends_[index] - run.count);
    std::int64_t taken = count;
    if (step == 1) taken = std::min(count, run.count - skipped);
    if (step > 1) taken = std::min(count, (run.count - 1 - skipped) / step + 1);
    if (step < 0) taken = std::min(count, skipped / -step + 1);
    append(run.slice(skipped, taken, step));
    first += taken * step;
    count -= taken;
  }
}

Labels Labels::slice(std::int64_t first, std::int64_t count, std::int64_t step) const {
  Labels part;
  part.append(*this, first, count, step);
  return part;
}

Label Labels::at(std::int64_t position) const {
  const std::size_t index = run_at(position);
  return runs_[index].at(position - (ends_[index] - runs_[index].count));
}

void Labels::clear() {
  runs_.clear();
  ends_.clear();
}

void Labels::shrink_to_fit() {
  runs_.shrink_to_fit();
  ends_.shrink_to_fit();
}

std::size_t Labels::run_at(std::int64_t position) const {
  if (position < 0 || position >= size()) throw InternalError("a label outside its sequence was asked for");
  return std::ranges::upper_bound(ends_, static_cast<std::uint32_t>(position)) - ends_.begin();
}

Key to_words(const Labels& labels, Key prefix) {
  for (const Run& run : labels.runs()) {
    prefix.insert(prefix.end(), {word(run.term), word(run.index), word(run.stride), run.count});
  }
  return prefix;
}

Labels from_words(std::span<const std::uint32_t> words, Labels prefix) {
  for (; !words.empty(); words = words.subspan(4)) {
    prefix.append({Term{words[0]}, static_cast<std::int32_t>(words[1]), static_cast<std::int32_t>(words[2]), words[3]});
  }
  return prefix;
}

std::int64_t first_difference(const Labels& a, const Labels& b) {
  std::int64_t first = a.size();
  zip(a, b, [&](Run in_a, Run in_b, std::int64_t position) {
    if (in_a != in_b) first = std::min(first, in_a.at(0) == in_b.at(0) ? position + 1 : position);
  });
  return first;
}

}  // namespace tileproof::smt
