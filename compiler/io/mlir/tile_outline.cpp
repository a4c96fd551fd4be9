// The outline of a tile program. An element is the most bytes, up to a word, that no span or view cuts through.
#include <algorithm>
#include <numeric>
#include <set>

#include "compiler/io/mlir/outline.h"
#include "compiler/ir/formula.h"
#include "compiler/ir/step_queries.h"

namespace tileproof::mlir {
namespace {

constexpr std::int64_t kMostElements = 1 << 20;

/// A statement, with spans for its accesses.
struct Action {
  Statement statement{};
  Span to{};
  std::vector<Span> from{};
};

bool are_alike(const Span& to, const std::vector<Span>& from) {
  return std::ranges::all_of(from, [&](const Span& span) { return span.rows == to.rows && span.width == to.width; });
}

Action call_of(std::string_view name, const Span& to, const std::vector<Span>& from) {
  return {{.kind = Statement::Kind::Call, .operation = std::string(name)}, to, from};
}

std::vector<Action> actions_of(const TileProgram& program, const Step& step) {
  std::vector<Action> actions;
  if (const auto* fill = std::get_if<Fill>(&step))
    actions.push_back({{.number = static_cast<int>(fill->value.word % 7)}, fill->span});
  if (const auto* copy = std::get_if<Copy>(&step)) actions.push_back({{}, copy->to, {copy->from}});
  for (const Send& send : sends_of(step)) {
    for (const Span& to : send.to) actions.push_back({{}, to, {send.from}});
  }
  if (const auto* call = std::get_if<Call>(&step)) {
    const std::string word(syntax_of(call->kernel).word);
    Action action = call_of(word, whole_span(program, call->result), {});
    for (const BufferId operand : call->operands) action.from.push_back(whole_span(program, operand));
    const bool is_arithmetic = word == "add" || word == "sub" || word == "mul" || word == "div";
    if (is_arithmetic && are_alike(action.to, action.from)) action.statement = {.operation = word + 'f'};
    actions.push_back(std::move(action));
  }
  if (const auto* call = std::get_if<Opaque>(&step)) {
    const Formula* formula = formula_of(program.machine, call->name);
    const auto operation = formula != nullptr ? single_operation(*formula) : std::nullopt;
    for (const Span& to : call->to) {
      actions.push_back(call_of(call->name, to, call->from));
      if (operation && (formula->fold || are_alike(to, call->from)))
        actions.back().statement = {.operation = *operation, .fold = fold_operation(*formula)};
    }
  }
  std::erase_if(actions, [](const Action& action) {
    return is_empty(action.to) || std::ranges::any_of(action.from, [](const Span& span) { return is_empty(span); });
  });
  return actions;
}

class TileOutliner {
 public:
  TileOutliner(const TileProgram& program, Style style) : program_(program), style_(style) {
    outline_.on_tensors = style[Choice::Tensors] >= 12;
    for (const Step& step : program.steps) actions_.push_back(actions_of(program, step));
    for (const Buffer& buffer : program.buffers) {
      if (buffer.view) element_ = std::gcd(element_, std::gcd(buffer.view->offset, buffer.view->step));
    }
    for_each_span([&](const Span& span) {
      const Bytes size = allocated_bytes(program[span.buffer].storage);
      const bool is_sane = std::min({span.offset, span.width, span.rows, span.pitch - span.width}) >= 0 &&
                           std::max({span.offset, span.rows, span.pitch}) <= std::min(size, kMostElements);
      if (!is_sane || end_of(span) > size) throw InputError("a span leaves its buffer");
      element_ = std::gcd(std::gcd(element_, span.offset), std::gcd(span.width, span.pitch));
    });
  }

  Outline run() && {
    for (std::size_t index = 0; index < program_.buffers.size(); ++index) add_array(buffer_id(index));
    for (std::vector<Action>& actions : actions_) {
      for (Action& action : actions) settle_fold(action);
    }
    find_arguments();
    int depth = 0;
    for (std::size_t index = 0; index < actions_.size(); ++index) {
      if (const auto* repeat = std::get_if<Repeat>(&program_.steps[index])) {
        outline_.statements.push_back({Statement::Kind::Repeat, {repeat->trips}});
        ++depth;
      } else if (std::holds_alternative<End>(program_.steps[index])) {
        outline_.statements.push_back({Statement::Kind::End});
        --depth;
      }
      for (const Action& action : actions_[index]) add_statement(action, depth > 0);
    }
    return std::move(outline_);
  }

 private:
  void for_each_span(const std::function<void(const Span&)>& visit) const {
    for (const std::vector<Action>& actions : actions_) {
      for (const Action& action : actions) {
        visit(action.to);
        std::ranges::for_each(action.from, visit);
      }
    }
  }

  /// Whether every span of the buffer is a rectangle in rows of this length.
  bool has_rows(BufferId root, Bytes row) const {
    bool fits = row % element_ == 0 && allocated_bytes(program_[root].storage) % row == 0;
    for_each_span([&](const Span& span) {
      const Alias alias = resolve(program_, span.buffer);
      fits = fits && (alias.root != root || ((alias.offset + span.offset) % row + span.width <= row &&
                                             (span.rows == 1 || span.pitch % row == 0) && alias.step % row == 0));
    });
    return fits;
  }

  /// An array for each buffer and view. One that nothing mentions is not written.
  void add_array(BufferId id) {
    const Buffer& buffer = program_[id];
    const Bytes size = allocated_bytes(buffer.storage);
    if (size > kMostElements) throw InputError("a buffer is too large");
    Array array{buffer.name, style_[Choice::Element] < 13 ? Format::F32 : Format::F16, {size / element_}};
    const Bytes row = buffer.storage.physical.back() * element_bytes(buffer.storage.element);
    if (!buffer.view && buffer.storage.physical.size() > 1 && has_rows(id, row))
      array.shape = {size / row, row / element_};
    const Alias alias = resolve(program_, id);
    if (buffer.view && alias.step == 0 && !outline_.on_tensors && style_[Choice::Views] >= 4 &&
        outline_.arrays[index_of(alias.root)].shape.size() == 1 &&
        alias.offset + size <= allocated_bytes(program_[alias.root].storage)) {
      array.parent = index_of(alias.root);
      array.offset = alias.offset / element_;
    }
    outline_.arrays.push_back(std::move(array));
  }

  /// A fold is a statement only where each row of its sources makes one element.
  void settle_fold(Action& action) const {
    if (action.statement.fold.empty()) return;
    if (action.to.rows != 1 || action.to.width != action.from[0].rows * element_ ||
        !are_alike(action.from[0], action.from))
      action = call_of("fold", action.to, action.from);
  }

  /// Each is a buffer and a position in it.
  std::vector<std::pair<std::size_t, std::int64_t>> elements_of(const Span& span, std::int64_t trip) {
    const Alias alias = resolve(program_, span.buffer);
    const Bytes start = alias.offset + trip * alias.step;
    if (start + end_of(span) > allocated_bytes(program_[alias.root].storage))
      throw InputError("a view leaves its buffer");
    work_ += span.rows * span.width / element_;
    if (work_ > kMostElements) throw InputError("the program runs too long");
    std::vector<std::pair<std::size_t, std::int64_t>> elements;
    for (std::int64_t row = 0; row < span.rows; ++row) {
      for (Bytes byte = 0; byte < span.width; byte += element_)
        elements.emplace_back(index_of(alias.root), (start + span.offset + row * span.pitch + byte) / element_);
    }
    return elements;
  }

  /// A buffer is an argument if anything reads an element of it before that is written.
  void find_arguments() {
    std::set<std::pair<std::size_t, std::int64_t>> written;
    const auto read = [&](const Span& span, std::int64_t trip) {
      for (const auto& element : elements_of(span, trip))
        outline_.arrays[element.first].is_argument |= !written.contains(element);
    };
    for_each_executed(program_, [&](std::size_t step, std::int64_t trip) {
      for (Action& action : actions_[step]) {
        Statement& statement = action.statement;
        const auto to = elements_of(action.to, trip);
        for (const Span& span : action.from) {
          read(statement.kind == Statement::Kind::Call ? whole_root(span.buffer) : span, trip);
          const auto from = elements_of(span, trip);
          const bool is_in_place = from == to && !statement.operation.empty() && statement.fold.empty();
          statement.in_order |= !is_in_place && std::ranges::find_first_of(from, to) != from.end();
        }
        if (!statement.fold.empty()) read(action.to, trip);
        written.insert(to.begin(), to.end());
      }
      return true;
    });
    for (const Port& port : program_.outputs) {
      for (const Shard& shard : port.shards) {
        read(whole_root(shard.buffer), 0);
        outline_.arrays[index_of(resolve(program_, shard.buffer).root)].is_output = true;
      }
    }
  }

  Span whole_root(BufferId buffer) const {
    const BufferId root = resolve(program_, buffer).root;
    return plain_span(root, 0, allocated_bytes(program_[root].storage));
  }

  /// By the position's row and column. `by_row` makes the span's columns follow the row.
  Access access_of(const Span& span, bool in_loop, bool by_row = false) const {
    const Alias alias =
        outline_.arrays[index_of(span.buffer)].parent ? Alias{span.buffer} : resolve(program_, span.buffer);
    const Shape& shape = outline_.arrays[index_of(alias.root)].shape;
    const std::int64_t offset = (alias.offset + span.offset) / element_;
    const std::int64_t pitch = span.rows == 1 ? 0 : span.pitch / element_;
    const Shape along = by_row ? Shape{1, 0} : Shape{0, 1};
    Access access{index_of(alias.root), {{offset, {pitch + along[0], along[1]}}}};
    const std::int64_t row = shape.size() == 2 ? shape[1] : 1;
    if (shape.size() == 2) access.subscripts = {{offset / row, {pitch / row, 0}}, {offset % row, along}};
    if (in_loop && alias.step != 0) access.subscripts[0].variables[kTrip] = alias.step / element_ / row;
    return access;
  }

  void add_statement(const Action& action, bool in_loop) {
    Statement statement = action.statement;
    const Span& box = statement.fold.empty() ? action.to : action.from[0];
    statement.extents = {box.rows, box.width / element_};
    statement.to = access_of(action.to, in_loop, !statement.fold.empty());
    for (const Span& span : action.from) statement.from.push_back(access_of(span, in_loop));
    outline_.statements.push_back(std::move(statement));
  }

  const TileProgram& program_;
  Style style_;
  std::vector<std::vector<Action>> actions_;  ///< Of each step.
  Bytes element_ = 8;
  std::int64_t work_ = 0;
  Outline outline_;
};

}  // namespace

Outline outline_of(const TileProgram& program, Style style) { return TileOutliner(program, style).run(); }

}  // namespace tileproof::mlir
