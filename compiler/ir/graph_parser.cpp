#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/formula.h"
#include "compiler/ir/layout_syntax.h"
#include "compiler/ir/name_table.h"

namespace tileproof {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kMostStatements = std::size_t{1} << 20;
/// Of all `parts=`, `tiles=` and `seeds=` together. A few characters can stand for a million of them.
constexpr std::size_t kMostLayoutEntries = std::size_t{1} << 24;

/// Counted before any is kept, since an Op takes far more memory than its line.
std::size_t count_statements(Scanner ahead) {
  std::size_t count = 0;
  for (; ahead.next_statement(); ahead.rest_of_line()) {
    if (++count > kMostStatements)
      ahead.fail(ahead.position(), fmt::format("the graph passes the limit of {} statements", kMostStatements));
  }
  return count;
}

std::size_t layout_entries(const Op& op) {
  std::size_t entries = op.sum_order ? op.sum_order->seeds.size() : 0;
  if (!op.layout) return entries;
  for (const Shape& runs : op.layout->parts) entries += runs.size();
  return entries + op.layout->tiles.size();
}

/// The options of an operation: its own, then those of a layout.
const std::vector<std::string_view>& keys_of(OpKind kind) {
  static const auto table = [] {
    std::map<OpKind, std::vector<std::string_view>> rows;
    for (const OpDescription& op : kOperations) {
      std::vector<std::string_view>& keys = rows[op.kind];
      keys.assign(op.keys.begin(), std::ranges::find(op.keys, ""));
      keys.insert(keys.end(), kLayoutKeys.begin(), kLayoutKeys.end());
    }
    return rows;
  }();
  return table.at(kind);
}

/// The words of the operations that are written `NAME = WORD ...`.
const std::vector<std::string_view>& assigned_words() {
  static const std::vector<std::string_view> words = [] {
    std::vector<std::string_view> all;
    for (const OpDescription& op : kOperations) {
      if (has_value(op.kind) && !is_source(op.kind) && op.kind != OpKind::Fold) all.push_back(op.word);
    }
    return all;
  }();
  return words;
}

/// The far ends of a slice or pad, which the text states and an Op keeps only as its shape.
struct FarEnds {
  Shape stop;
  Shape after;
};

void require_rank(std::initializer_list<const Shape*> lists, std::size_t rank, std::string_view keys) {
  for (const Shape* list : lists) {
    const bool sane =
        std::ranges::all_of(*list, [](std::int64_t value) { return value >= -kMaxElements && value <= kMaxElements; });
    if (list->size() != rank) throw InputError(fmt::format("{} need one entry for each of the {} axes", keys, rank));
    if (!sane) throw InputError(fmt::format("{} hold a number that is too large", keys));
  }
}

void complete_slice(Op& op, const Shape& from, Shape stop) {
  if (op.step.empty()) op.step.assign(from.size(), 1);
  require_rank({&op.step}, from.size(), "start=, stop= and step=");
  const bool no_start = op.start.empty();
  const bool no_stop = stop.empty();
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    if (op.step[axis] == 0) throw InputError("0 is no step for a slice");
    if (no_start) op.start.push_back(op.step[axis] > 0 ? 0 : from[axis] - 1);
    if (no_stop) stop.push_back(op.step[axis] > 0 ? from[axis] : -1);
  }
  require_rank({&op.start, &stop}, from.size(), "start=, stop= and step=");
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    const std::int64_t length = (stop[axis] - op.start[axis]) * (op.step[axis] > 0 ? 1 : -1);
    if (length <= 0) throw InputError(fmt::format("the slice of axis {} is empty", axis));
    op.type.shape.push_back(ceil_div(length, std::abs(op.step[axis])));
  }
}

void complete_pad(Op& op, const Shape& from, Shape after) {
  if (op.before.empty()) op.before.assign(from.size(), 0);
  if (after.empty()) after.assign(from.size(), 0);
  require_rank({&op.before, &after}, from.size(), "before= and after=");
  for (std::size_t axis = 0; axis < from.size(); ++axis)
    op.type.shape.push_back(op.before[axis] + from[axis] + after[axis]);
}

/// Gives the attributes that were left out their defaults.
void complete(Op& op, const Shape& from, const FarEnds& ends) {
  if (op.axis < 0 && op.axis >= -std::ssize(from)) op.axis += std::ssize(from);
  if (op.kind == OpKind::Slice) complete_slice(op, from, ends.stop);
  if (op.kind == OpKind::Pad) complete_pad(op, from, ends.after);
  if (op.kind == OpKind::Transpose && op.perm.empty()) {
    for (std::int64_t axis = std::ssize(from); axis-- > 0;) op.perm.push_back(axis);
  }
}

class GraphParser {
 public:
  GraphParser(std::string_view text, std::string_view file) : in_(text, file), map_{std::string(file)} {}

  /// It may have a defect.
  const Graph& read() {
    graph_.name = parse_heading(in_, "graph");
    // A file of a million mistakes should not take the memory of a million operations.
    graph_.ops.reserve(std::min<std::size_t>(count_statements(in_), 1024));
    while (in_.next_statement()) statement();
    return graph_;
  }

  Graph parse(SourceMap* map) {
    finish_parse(find_defect(read()), map_, map);
    return std::move(graph_);
  }

 private:
  void statement() {
    static constexpr std::array kWords{"input"sv, "param"sv, "output"sv, "repeat"sv, "next"sv, "machine"sv, "kernel"sv};
    start_ = in_.position();
    if (in_.accept("}")) return append({OpKind::End});
    Scanner ahead = in_;
    const std::string_view name = ahead.name("a statement");
    if (ahead.accept("=")) {
      in_ = ahead;
      return operation(name);
    }
    if (std::ranges::count(assigned_words(), name) > 0) {
      in_.fail(
          start_,
          fmt::format("'{0}' needs a name for its result, and a comma between operands, as in 'y = {0} ...'", name));
    }
    const std::string_view word = kWords[in_.one_of(kWords, "a statement")];
    if (word == "machine") {
      if (!map_.positions.empty()) in_.fail(start_, "the machine is described once, before the first operation");
      if (!graph_.machine.kernels.empty()) in_.fail(start_, "the machine line comes before the kernels");
      map_.positions[Defect::Site::Machine].push_back(start_);
      graph_.machine = parse_machine(in_);
    } else if (word == "kernel") {
      parse_kernel(in_, graph_.machine);
    } else if (word == "output") {
      append({.kind = OpKind::Output, .operands = {value()}});
    } else if (word == "repeat") {
      append({.kind = OpKind::Repeat, .trips = in_.integer()});
      in_.expect("{");
    } else if (word == "next") {
      const ValueId carried = value();
      in_.expect("<-");
      append({.kind = OpKind::Next, .operands = {carried, value()}});
    } else {
      const std::string_view source = in_.name("a name");
      define(source, {.kind = word == "input" ? OpKind::Input : OpKind::Param, .type = parse_type(in_)});
    }
  }

  void operation(std::string_view name) {
    const std::string_view word = assigned_words()[in_.one_of(assigned_words(), "an operation")];
    Op op{std::ranges::find(kOperations, word, &OpDescription::word)->kind};
    if (op.kind == OpKind::Call) kernel_name(op);
    do {
      op.operands.push_back(value());
    } while (in_.accept(","));
    refuse_missing_comma(in_, [&](std::string_view next) { return values_.find(next) != nullptr; });
    define(name, std::move(op));
  }

  void kernel_name(Op& op) {
    const Position where = in_.position();
    op.kernel = in_.name("a kernel's name");
    const Formula* formula = formula_of(graph_.machine, op.kernel);
    if (formula == nullptr) {
      const auto names = map_each<std::string_view>(graph_.machine.kernels, &FormulaKernel::name);
      in_.fail(where, fmt::format("no line above declares the kernel '{0}', as 'kernel {0}(x) = ...' would{1}",
                                  op.kernel, suggestion(op.kernel, names)));
    }
    if (formula->fold) op.kind = OpKind::Fold;
  }

  ValueId value() {
    const Position where = in_.position();
    const std::string_view name = in_.name("a value's name");
    if (const ValueId* found = values_.find(name)) return *found;
    const auto names = map_each<std::string_view>(graph_.ops, &Op::name);
    in_.fail(where, fmt::format("no value is named '{}'{}", name, suggestion(name, names)));
  }

  Grid grid(bool of_attention) {
    const Position where = in_.position();
    const std::string_view form = of_attention ? "this grid is two positive counts, ROWSxKEYS"
                                               : "a grid is three positive counts, ROWSxCOLUMNSxK";
    Scanner digits(in_.token("a grid such as 4x12x30"), "");
    Shape ways;
    try {
      digits.next_statement();
      do {
        ways.push_back(digits.integer_in(1, kMaxElements, ""));
      } while (digits.accept("x"));
    } catch (const InputError&) {
      in_.fail(where, form);
    }
    if (of_attention) ways.insert(ways.begin() + 1, 1);
    if (ways.size() != 3 || !digits.at_statement_end()) in_.fail(where, form);
    return {ways[0], ways[1], ways[2]};
  }

  void attribute(Op& op, std::string_view key, FarEnds& ends) {
    if (key == "grid") op.grid = grid(op.kind == OpKind::Attention);
    if (key == "stage") op.stage = in_.integer_in(1, kMaxElements, "stage=");
    if ((key == "kblock" || key == "seeds") && !op.sum_order) op.sum_order = SumOrder{};
    if (key == "kblock") op.sum_order->k_block = in_.integer_in(1, kMaxElements, "kblock=");
    if (key == "seeds") op.sum_order->seeds = parse_ranges(in_);
    if (key == "shape") op.type.shape = in_.integers();
    if (key == "start") op.start = in_.integers();
    if (key == "stop") ends.stop = in_.integers();
    if (key == "step") op.step = in_.integers();
    if (key == "before") op.before = in_.integers();
    if (key == "after") ends.after = in_.integers();
  }

  void define(std::string_view name, Op op) {
    op.name = name;
    Options options(in_, keys_of(op.kind));
    LayoutOptions layout;
    FarEnds ends;
    while (const auto key = options.next()) {
      if (!layout.parse(in_, *key) && !parse_source_option(in_, *key, op.source) && !parse_op_option(in_, *key, op))
        attribute(op, *key, ends);
    }
    options.require_first(description_of(op.kind).required_keys);
    try {
      if (!op.operands.empty()) complete(op, graph_[op.operands[0]].type.shape, ends);
      op.type = infer_type(graph_, op);
      op.layout = std::move(layout).finish(op.type, graph_.machine);
    } catch (const InputError& error) {
      in_.fail(start_, error.what());
    }
    layout_entries_ += layout_entries(op);
    if (layout_entries_ > kMostLayoutEntries) {
      in_.fail(start_,
               fmt::format("the layouts pass the limit of {} parts, tiles and seeds in all", kMostLayoutEntries));
    }
    if (!values_.add(name, value_id(graph_.ops.size()))) in_.fail(start_, fmt::format("'{}' is defined twice", name));
    append(std::move(op));
  }

  void append(Op op) {
    graph_.ops.push_back(std::move(op));
    map_.positions[Defect::Site::Op].push_back(start_);
  }

  Scanner in_;
  SourceMap map_;
  Graph graph_;
  NameTable<ValueId> values_;
  Position start_;
  std::size_t layout_entries_ = 0;
};

}  // namespace

Graph parse_graph(std::string_view text, std::string_view file, SourceMap* map) {
  return GraphParser(text, file).parse(map);
}

bool round_trips(const Graph& graph) { return GraphParser(to_text(graph), "<text>").read() == graph; }

}  // namespace tileproof
