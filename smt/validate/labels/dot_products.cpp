#include "smt/validate/labels/dot_products.h"

#include <optional>
#include <utility>

namespace tileproof::smt {
namespace {

using Words = std::span<const std::uint32_t>;

/// In a pattern, any label that is neither zero nor junk.
constexpr Label kValue{Term{2}};

bool is_zero_product(Term a, Term b, Finite finite) {
  if (b == Term::Zero) std::swap(a, b);
  if (a != Term::Zero) return false;
  return b == Term::Zero || finite == Finite::Everything;
}

/// The lanes of a panel, then the lanes whose products count, as (begin, end) pairs. Nothing if a product is junk.
std::optional<Key> live_lanes(const Labels& row, const Labels& column, std::int64_t panel_lanes, Finite finite) {
  Key lanes{word(panel_lanes)};
  bool junk = false;
  zip(row, column, [&](Run a, Run b, std::int64_t lane) {
    if (is_zero_product(a.term, b.term, finite)) return;
    junk = junk || a.term == Term::Junk || b.term == Term::Junk;
    if (lanes.size() > 1 && lanes.back() == lane) {
      lanes.back() += a.count;
    } else {
      lanes.insert(lanes.end(), {word(lane), word(lane + a.count)});
    }
  });
  return junk ? std::nullopt : std::optional(lanes);
}

void append_panels(Key& lengths, std::uint32_t length, std::uint32_t repeats) {
  if (length == 0) return;
  if (!lengths.empty() && lengths[lengths.size() - 2] == length) {
    lengths.back() += repeats;
  } else {
    lengths.insert(lengths.end(), {length, repeats});
  }
}

Key panel_lengths(const Key& lanes) {
  const std::int64_t panel_lanes = lanes.front();
  Key lengths;
  std::int64_t panel = 0;
  std::int64_t length = 0;
  for (std::size_t at = 1; at < lanes.size(); at += 2) {
    for (std::int64_t lane = lanes[at]; lane < lanes[at + 1];) {
      if (lane / panel_lanes != panel) append_panels(lengths, word(std::exchange(length, 0)), 1);
      panel = lane / panel_lanes;
      const std::int64_t end = std::min<std::int64_t>(lanes[at + 1], (panel + 1) * panel_lanes);
      length += end - lane;
      lane = end;
    }
  }
  append_panels(lengths, word(length), 1);
  return lengths;
}

Key row_prefix(const Key& lengths) {
  Key key{word(lengths.size())};
  std::ranges::copy(lengths, std::back_inserter(key));
  return key;
}

Key joined_row(Words first, Words second) {
  Key lengths;
  Labels labels;
  for (const Words row : {first, second}) {
    for (std::size_t at = 1; at < row.front(); at += 2) append_panels(lengths, row[at], row[at + 1]);
    labels = from_words(row.subspan(1 + row.front()), std::move(labels));
  }
  return to_words(labels, row_prefix(lengths));
}

Key joined_column(Words first, Words second) { return to_words(from_words(second, from_words(first))); }

}  // namespace

Factors::Factors(Terms& terms, ElementType element, const std::vector<Labels>& vectors) {
  std::map<Key, std::size_t> by_pattern;
  for (const Labels& vector : vectors) {
    Labels seen;
    Labels pattern;
    for (const Run& run : vector.runs()) {
      const Term term = element == kF16 ? terms.without_zero_sign(run.term) : terms.cast(element, kF32, run.at(0)).term;
      seen.append(is_constant(term) ? repeated({term}, run.count) : Run{term, run.index, run.stride, run.count});
      pattern.append(repeated(is_constant(term) ? Label{term} : kValue, run.count));
    }
    const auto [entry, is_new] = by_pattern.try_emplace(to_words(pattern), groups_.size());
    if (is_new) groups_.push_back({std::move(pattern)});
    std::vector<Labels>& group = groups_[entry->second].vectors;
    members_.push_back({entry->second, group.size()});
    group.push_back(std::move(seen));
  }
}

std::size_t Factors::footprint() const {
  std::size_t bytes = members_.size() * sizeof(Member);
  for (const Group& group : groups_) {
    for (const Labels& vector : group.vectors) bytes += vector.footprint();
  }
  return bytes;
}

const std::vector<std::uint32_t>& DotProducts::numbers(Factors::Group& group, const Key& lanes, bool is_row) {
  if (const auto known = group.numbers.find(lanes); known != group.numbers.end()) return known->second;
  const Key prefix = is_row ? row_prefix(panel_lengths(lanes)) : Key{};
  std::vector<std::uint32_t> numbers;
  for (const Labels& vector : group.vectors) {
    Labels live;
    for (std::size_t at = 1; at < lanes.size(); at += 2) live.append(vector, lanes[at], lanes[at + 1] - lanes[at]);
    numbers.push_back((is_row ? rows_ : columns_).intern(to_words(live, prefix)));
  }
  budget_.keep((lanes.size() + numbers.size()) * sizeof(std::uint32_t));
  return group.numbers[lanes] = std::move(numbers);
}

Labels DotProducts::multiply(Factors& rows, Factors& columns, std::int64_t panel_lanes, Finite finite) {
  // Rows of one group give results of one form: a run of column numbers wherever the columns' group stays the same.
  struct Stretch {
    const std::vector<std::uint32_t>* rows;  ///< Null where the results are constant.
    Run run;
  };
  std::vector<std::vector<Stretch>> forms;
  for (Factors::Group& row_group : rows.groups_) {
    struct Meeting {
      Label constant = kZero;
      const std::vector<std::uint32_t>* rows = nullptr;
      const std::vector<std::uint32_t>* columns = nullptr;
    };
    std::vector<Meeting> meetings;
    for (Factors::Group& column_group : columns.groups_) {
      budget_.tick(row_group.pattern.runs().size() + column_group.pattern.runs().size());
      const auto lanes = live_lanes(row_group.pattern, column_group.pattern, panel_lanes, finite);
      if (!lanes || lanes->size() == 1) {
        meetings.push_back({lanes ? kZero : kJunk});
      } else {
        meetings.push_back({kZero, &numbers(row_group, *lanes, true), &numbers(column_group, *lanes, false)});
      }
    }
    std::vector<Stretch>& form = forms.emplace_back();
    for (std::size_t at = 0; at < columns.members_.size();) {
      const std::size_t group = columns.members_[at].group;
      const Meeting& meeting = meetings[group];
      Labels stretch;
      for (; at < columns.members_.size() && columns.members_[at].group == group; ++at) {
        const std::uint32_t number = meeting.columns ? (*meeting.columns)[columns.members_[at].position] : 0;
        stretch.append(repeated({meeting.constant.term, static_cast<std::int32_t>(number)}));
      }
      for (const Run& run : stretch.runs()) form.push_back({meeting.rows, run});
    }
    budget_.tick(columns.members_.size());
  }

  Labels result;
  for (const Factors::Member& row : rows.members_) {
    budget_.tick(forms[row.group].size());
    for (auto [numbers, run] : forms[row.group]) {
      if (numbers != nullptr) run.term = terms_.dot((*numbers)[row.position], run.index, kZero).term;
      result.append(run);
    }
  }
  return result;
}

Label DotProducts::accumulate(Label seed, Label product) {
  if (product == kJunk || terms_.has_junk(seed.term)) return kJunk;
  // Even a panel of zeros makes -0 into +0, and a NaN into the one that arithmetic writes.
  if (product == kZero) return terms_.plus_zero(seed);
  seed.term = terms_.without_zero_sign(seed.term);
  const Expression start = terms_.expression(seed);
  const std::uint32_t row = terms_.expression(product).detail;
  if (start.op != Operator::Dot) return terms_.dot(row, product.index, seed);

  const auto joined = [](auto& known, Interner& chains, std::uint32_t first, std::uint32_t second, const auto& join) {
    if (const auto entry = known.find({first, second}); entry != known.end()) return entry->second;
    return known[{first, second}] = chains.intern(join(chains.key(first), chains.key(second)));
  };
  const std::uint32_t column = joined(joined_columns_, columns_, word(seed.index), word(product.index), joined_column);
  return terms_.dot(joined(joined_rows_, rows_, start.detail, row, joined_row), static_cast<std::int32_t>(column),
                    start.first);
}

Labels DotProducts::accumulate(const Labels& seeds, const Labels& products) {
  Labels result;
  zip(seeds, products, [&](Run seed, Run product, std::int64_t /*position*/) {
    for (std::int64_t at = 0; at < seed.count; ++at) {
      budget_.tick();
      result.append(repeated(accumulate(seed.at(at), product.at(at))));
    }
  });
  return result;
}

Labels DotProducts::row(std::uint32_t number) const {
  const Words words = rows_.key(number);
  return from_words(words.subspan(1 + words.front()));
}

Labels DotProducts::column(std::int32_t number) const { return from_words(columns_.key(word(number))); }

Shape DotProducts::panels(std::uint32_t row) const {
  const Words words = rows_.key(row);
  Shape lengths;
  for (std::size_t at = 1; at < words.front(); at += 2) lengths.insert(lengths.end(), words[at + 1], words[at]);
  return lengths;
}

std::uint32_t DotProducts::unrounded_row(const Labels& row) { return rows_.intern(to_words(row, row_prefix({}))); }

std::int32_t DotProducts::column_number(const Labels& column) {
  return static_cast<std::int32_t>(columns_.intern(to_words(column)));
}

}  // namespace tileproof::smt
