#include "smt/validate/values/any_order.h"

#include <array>
#include <bit>
#include <utility>

#include "compiler/ir/declared_kernels.h"
#include "compiler/ir/lists.h"

namespace tileproof::smt {
namespace {

/// In an order, it marks a lane whose label is that of the lane before.
constexpr std::uint32_t kTied = 1U << 31;

/// Makes a key that is no order's.
constexpr std::uint32_t kEndToEnd = ~0U;

bool keeps_value(Operator op) { return op == Operator::Quiet || op == Operator::PlusZero; }

}  // namespace

AnyOrder::AnyOrder(Store& store, Sums sums, Attention attention)
    : store_(store),
      terms_(store.terms()),
      dots_(store.dot_products()),
      sums_(sums),
      attention_(attention),
      scalings_(store.budget()),
      runs_(store.budget()),
      results_(store.budget()),
      is_of_products_(store.budget()),
      rows_(store.budget()),
      columns_(store.budget()),
      joined_rows_(store.budget()),
      orders_(store.budget()),
      joined_runs_(store.budget()),
      joined_columns_(store.budget()) {}

Labels AnyOrder::kept(Labels labels) {
  labels.shrink_to_fit();
  store_.budget().keep(labels.footprint());
  return labels;
}

Labels AnyOrder::of(const Labels& labels) {
  Labels result;
  for (const Run& run : labels.runs()) {
    store_.budget().tick();
    const Operator op = terms_.expression(run.at(0)).op;
    op == Operator::Constant || op == Operator::Input || op == Operator::Literal ? result.append(run)
                                                                                 : result.append(of(run));
  }
  return result;
}

const Labels& AnyOrder::of(const Run& run) {
  return runs_.get(std::array{word(run.term), word(run.index), word(run.stride), run.count},
                   [&] { return kept(made(run)); });
}

Labels AnyOrder::made(const Run& run) {
  const Depth depth(depth_);
  const Expression parts = terms_.expression(run.at(0));
  const auto operand = [&](Label label) { return of(Labels(run_like(run, label))); };
  if (keeps_value(parts.op)) return operand(parts.first);
  if (sums_ == Sums::All && terms_of_formula_sum(store_, run)) return sum(run);
  if (reads_row(parts.op)) return whole_result(run.at(0)).slice(run.index, run.count, run.stride);
  switch (parts.op) {
    case Operator::Gelu:
    case Operator::MixGelu: return terms_.map(Operator::Gelu, operand(parts.first));
    case Operator::Cast: return terms_.cast(cast_source(parts), cast_target(parts), operand(parts.first));
    case Operator::Opaque: {
      const auto call = [&] {
        const OpaqueUse use = terms_.opaque_use(parts);
        return Labels(repeated({terms_.opaque({use.signature, of(use.bytes)})}));
      };
      const Label first = results_.get(std::array{word(run.term)}, call).at(0);
      return Labels(Run{first.term, run.index, run.stride, run.count});
    }
    case Operator::Dot: return sum(run);
    case Operator::Add:
      if (sums_ == Sums::All || is_sum_of_products(run.at(0))) return sum(run);
      [[fallthrough]];
    case Operator::Sub:
    case Operator::Mul:
    case Operator::Div: {
      const Labels first = operand(parts.first);
      return terms_.combine(parts.op, first, operand(parts.second));
    }
    default: {
      const Labels first = operand(parts.first);
      return terms_.rebuilt(run.at(0), first, operand(parts.second));
    }
  }
}

const Labels& AnyOrder::whole_result(Label element) {
  return results_.get(std::array{word(element.term)}, [&] {
    const Labels row = of(store_.rows().row_of(element));
    auto whole = terms_.expression(element).op == Operator::Merge ? in_one_block(element, row) : std::nullopt;
    return kept(whole ? std::move(*whole) : store_.rows().rebuilt(element, row));
  });
}

bool AnyOrder::is_sum_of_products(Label label) {
  const Expression parts = terms_.expression(label);
  if (parts.op != Operator::Add) return parts.op == Operator::Dot && parts.first == kZero;
  const Depth depth(depth_);
  return is_of_products_.get(std::array{word(label.term)},
                             [&] { return is_sum_of_products(parts.first) && is_sum_of_products(parts.second); });
}

Labels AnyOrder::sum(const Run& run) {
  std::vector<Run> dots;
  std::vector<Labels> others;
  for (std::vector<Run> left{run}; !left.empty();) {
    store_.budget().tick();
    const Run next = left.back();
    left.pop_back();
    const Expression parts = terms_.expression(next.at(0));
    const bool is_open = parts.op == Operator::Add && (sums_ == Sums::All || is_sum_of_products(next.at(0)));
    if (is_open) left.push_back(run_like(next, parts.second));
    if (parts.op == Operator::Dot) dots.push_back(next);
    if (is_open || parts.op == Operator::Dot || keeps_value(parts.op)) {
      left.push_back(run_like(next, parts.first));
    } else if (const auto terms = sums_ == Sums::All ? terms_of_formula_sum(store_, next) : std::nullopt) {
      left.insert(left.end(), terms->begin(), terms->end());
    } else if (next.term != Term::Zero) {
      others.push_back(of(Labels(next)));
    }
    // A sum that is added to itself, again and again, has more terms than could be listed.
    constexpr std::size_t kMostTerms = 1 << 20;
    if (dots.size() + others.size() > kMostTerms) throw GaveUp("a sum has too many terms to compare in any order");
  }
  if (!dots.empty()) others.push_back(joined(std::move(dots)));
  if (others.empty()) return Labels(repeated(kZero, run.count));
  return others.size() == 1 ? others.front() : sorted_sum(others);
}

Labels AnyOrder::sorted_sum(const std::vector<Labels>& terms) {
  const auto add_up = [&](std::vector<Run>& runs) {
    std::ranges::sort(runs, {}, [](const Run& run) { return run.at(0); });
    Labels total(runs.front());
    for (const Run& next : std::span(runs).subspan(1)) total = terms_.combine(Operator::Add, total, Labels(next));
    return total;
  };
  // Runs of one stride stay in the order in which they begin.
  const auto is_in_step = [&](const Labels& term) {
    return term.runs().size() == 1 && term.runs()[0].stride == terms[0].runs()[0].stride;
  };
  const bool at_once = std::ranges::all_of(terms, is_in_step);
  Labels result;
  std::vector<Run> runs(terms.size());
  for (std::int64_t at = 0; at < (at_once ? 1 : terms[0].size()); ++at) {
    std::ranges::transform(terms, runs.begin(),
                           [&](const Labels& term) { return at_once ? term.runs()[0] : repeated(term.at(at)); });
    result.append(add_up(runs));
  }
  return result;
}

const Labels& AnyOrder::row(const Run& dot) {
  const std::uint32_t number = terms_.expression(dot.at(0)).detail;
  return rows_.get(std::array{number}, [&] { return kept(of(dots_.row(number))); });
}

const Labels& AnyOrder::column(std::int32_t number) {
  return columns_.get(std::array{word(number)}, [&] { return kept(of(dots_.column(number))); });
}

/// A column that crosses the rows of an earlier result has a run for each label, as an attention's values do. Its
/// neighbours continue those runs, so the columns of a run of Dots get their forms lane by lane.
void AnyOrder::find_scattered_columns(const Run& dot) {
  const auto transposed = [&](const std::vector<Labels>& vectors) {
    std::vector<Labels> across(vectors.front().size());
    for (const Labels& vector : vectors) {
      if (vector.size() != std::ssize(across)) throw InternalError("the columns of one row differ in length");
      store_.budget().tick(vector.size());
      for (std::size_t at = 0; const Label label : listed(vector)) across[at++].append(repeated(label));
    }
    return across;
  };
  const auto forms_from = [&](std::int64_t first) {
    std::vector<Labels> columns;
    for (std::int64_t at = first; at < dot.count; ++at) columns.push_back(dots_.column(dot.at(at).index));
    return transposed(map_each(transposed(columns), [&](const Labels& lane) { return of(lane); }));
  };
  if (dot.stride == 0) return;
  if (const Labels some = dots_.column(dot.index); 2 * std::ssize(some.runs()) <= some.size()) return;
  std::vector<Labels> forms;  // Of the last columns, from the first that has none yet.
  for (std::int64_t at = 0; at < dot.count; ++at) {
    columns_.get(std::array{word(dot.at(at).index)}, [&] {
      if (forms.empty()) forms = forms_from(at);
      return kept(std::move(forms.end()[at - dot.count]));
    });
  }
}

Labels AnyOrder::joined(std::vector<Run> dots) {
  // In the order of the walk, so that new labels are numbered alike in every row, and the rows share one order.
  struct Ranked {
    Label start;
    std::uint32_t row;
    Run dot;
  };
  std::vector<Ranked> ranked =
      map_each(dots, [&](const Run& dot) { return Ranked{{}, terms_.expression(dot.at(0)).detail, dot}; });
  std::ranges::sort(ranked, {}, &Ranked::row);
  for (Ranked& each : ranked) each.start = row(each.dot).at(0);
  std::ranges::stable_sort(ranked, {}, &Ranked::start);
  std::ranges::transform(ranked, dots.begin(), &Ranked::dot);
  Key key = map_each(ranked, &Ranked::row);
  const JoinedRow whole = joined_rows_.get(key, [&] { return join_rows(dots); });
  key = {whole.order, dots[0].count};
  for (const Run& dot : dots) key.insert(key.end(), {word(dot.index), word(dot.stride)});
  const Labels& numbers = joined_runs_.get(key, [&] { return kept(join_columns(dots, whole.order)); });
  Labels result;
  for (Run run : numbers.runs()) {
    run.term = terms_.dot(whole.row, run.index, kZero).term;
    result.append(run);
  }
  return result;
}

AnyOrder::JoinedRow AnyOrder::join_rows(const std::vector<Run>& dots) {
  Labels all;
  for (const Run& dot : dots) all.append(row(dot));
  const std::vector<Label> lanes = listed(all);
  store_.budget().tick(lanes.size());
  Key order = numbers_from<std::uint32_t>(0, std::ssize(lanes));
  if (!std::ranges::is_sorted(lanes))
    std::ranges::stable_sort(order, {}, [&](std::uint32_t lane) { return lanes[lane]; });
  Labels sorted;
  std::optional<Label> last;
  for (std::uint32_t& lane : order) {
    const Label label = lanes[lane];
    sorted.append(repeated(label));
    if (std::exchange(last, label) == label) lane |= kTied;
  }
  return {dots_.unrounded_row(sorted), orders_.intern(order)};
}

/// The numbers of the columns, as the indices of labels.
Labels AnyOrder::join_columns(const std::vector<Run>& dots, std::uint32_t order) {
  const auto make = [&](const Key& key) {
    Labels all;
    for (const std::uint32_t number : std::span(key).subspan(1)) all.append(column(static_cast<std::int32_t>(number)));
    const std::vector<Label> lanes = listed(all);
    store_.budget().tick(lanes.size());
    Labels sorted;
    std::vector<Label> tied;
    const auto flush = [&] {
      std::ranges::sort(tied);
      for (const Label label : tied) sorted.append(repeated(label));
      tied.clear();
    };
    for (const std::uint32_t lane : orders_.key(order)) {
      if ((lane & kTied) == 0) flush();
      tied.push_back(lanes[lane & ~kTied]);
    }
    flush();
    return dots_.column_number(sorted);
  };
  for (const Run& dot : dots) find_scattered_columns(dot);
  Labels numbers;
  for (std::int64_t at = 0; at < dots[0].count; ++at) {
    Key key{order};
    for (const Run& dot : dots) key.push_back(word(dot.at(at).index));
    numbers.append(repeated({dots[0].term, joined_columns_.get(key, [&] { return make(key); })}));
  }
  return numbers;
}

Labels AnyOrder::softmax_of_scaled(const Labels& scores, float scale) {
  if (scale == 1) return store_.rows().softmax(scores, scores.size());
  const std::uint32_t scaling = scalings_.get(std::array{std::bit_cast<std::uint32_t>(scale)}, [&] {
    Machine machine;
    return terms_.number_of({declare_kernel(machine, "scale", scaling_definition(scale)), {kF16}, kF16});
  });
  return store_.rows().softmax(terms_.formula(scaling, {&scores, 1}), scores.size());
}

/// Nothing unless each block has the statistics of one block softmax, and partial results that are all its weights
/// times some columns, and all scales agree.
std::optional<Labels> AnyOrder::in_one_block(Label merge, const Labels& blocks) {
  Rows& rows = store_.rows();
  const std::int64_t width = rows.results_of(merge);
  std::optional<float> scale = rows.scale_of(merge);
  Labels scores;
  std::vector<Key> columns(width, Key{kEndToEnd});
  for (std::int64_t first = 0; first < blocks.size(); first += kRowStatistics + width) {
    const Label largest = blocks.at(first);
    if (terms_.expression(largest).op != Operator::BlockSoftmax) return std::nullopt;
    const Labels own = rows.row_of(largest);
    const std::optional<float> own_scale = rows.scale_of(largest);
    if (largest.index != own.size() || blocks.at(first + 1) != Label{largest.term, largest.index + 1} ||
        (scale && own_scale && scale != own_scale))
      return std::nullopt;
    if (own_scale) scale = own_scale;
    scores.append(own);
    const Term weighed = terms_.dot(dots_.unrounded_row(Labels({largest.term, 0, 1, word(own.size())})), 0, kZero).term;
    for (std::int64_t at = 0; at < width; ++at) {
      const Label partial = blocks.at(first + kRowStatistics + at);
      if (partial.term != weighed) return std::nullopt;
      columns[at].push_back(word(partial.index));
    }
  }
  const auto setting = std::bit_cast<std::uint32_t>(scale.value_or(1));
  const std::int64_t keys = scores.size();
  const bool is_kernel = attention_ == Attention::AsAKernel;
  const Labels weights = is_kernel ? rows.map_rows(Operator::BlockSoftmax, scores, keys, keys + kRowStatistics, setting)
                                   : softmax_of_scaled(scores, scale.value_or(1));
  const std::uint32_t whole_row = dots_.unrounded_row(weights.slice(0, keys));
  Labels block = is_kernel ? weights.slice(keys, kRowStatistics) : Labels();
  for (const Key& key : columns) {
    const auto end_to_end = [&] {
      Labels all;
      for (const std::uint32_t number : std::span(key).subspan(1))
        all.append(dots_.column(static_cast<std::int32_t>(number)));
      return dots_.column_number(all);
    };
    store_.budget().tick();
    block.append(repeated(terms_.dot(whole_row, joined_columns_.get(key, end_to_end), kZero)));
  }
  return is_kernel ? rows.map_rows(Operator::Merge, block, block.size(), width, setting) : block;
}

}  // namespace tileproof::smt
