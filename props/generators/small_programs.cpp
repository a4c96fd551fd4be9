#include "props/generators/small_programs.h"

#include <algorithm>

#include "compiler/ir/text.h"
#include "props/generators/draw.h"
#include "props/generators/graph_builder.h"
#include "props/generators/tile_builder.h"

namespace tileproof {
namespace {

constexpr Bytes kWord = 8;
constexpr std::int64_t kElementsInWord = 4;

const Machine& machine_with_formulas() {
  static const Machine kMachine = parse_tile_program(R"(program formulas
kernel plus(a, b) = a + b
kernel minus(a, b) = a - b
kernel times(a, b) = a * b
kernel larger(a, b) = max(a, b)
kernel negate(x) = -x
kernel total(x) = fold(add, x)
)")
                                      .machine;
  return kMachine;
}

/// The members of `all` whose bits are set.
template <typename T>
std::vector<T> allowed(unsigned bits, std::initializer_list<T> all) {
  std::vector<T> some;
  for (const T& each : all) {
    if ((bits & 1) != 0) some.push_back(each);
    bits >>= 1;
  }
  return some;
}

class SmallTileProgram {
 public:
  enum class Kind { Fill, Copy, Unary, Binary, Update, Fold, Call };

  TileProgram draw(unsigned bits) && {
    std::vector kinds = allowed(bits, {Kind::Fill, Kind::Copy, Kind::Unary, Kind::Binary, Kind::Update});
    if ((bits >> 5 & 3) == 3) kinds.push_back(Kind::Fold);
    if (kinds.empty()) kinds = {Kind::Fill, Kind::Copy};
    if ((bits >> 6 & 3) == 2) kinds.push_back(Kind::Call);
    const bool has_loop = draw::percent(40);
    add_buffers(has_loop);
    TileProgram& program = builder_.program;
    for (std::int64_t steps = draw::one_of({1, 2, 2, 3, 3, 4, 5}); steps > 0; --steps)
      program.steps.push_back(step(draw::one_of(kinds)));
    for (int loops = has_loop ? draw::one_of({1, 1, 1, 2}) : 0; loops > 0; --loops) {
      const std::int64_t end = draw::between(1, std::ssize(program.steps));
      program.steps.insert(program.steps.begin() + end, End{});
      const Repeat loop{draw::between(1, kMostTrips)};
      program.steps.insert(program.steps.begin() + draw::between(0, end - 1), loop);
    }
    // What is no output may be a temporary. The last that is written never is.
    const BufferId last = resolve(program, spans_.back().buffer).root;
    for (const BufferId buffer : builder_.pool) {
      if (buffer == last || (!program[buffer].view && draw::percent(35)))
        program.outputs.push_back(whole_port(program, Role::Output, buffer));
    }
    return std::move(program);
  }

 private:
  /// In words.
  struct Box {
    std::int64_t rows = 1;
    std::int64_t width = 1;
  };

  static Box draw_box() { return {draw::one_of({1, 1, 1, 2, 3, 4}), draw::one_of({1, 1, 1, 2, 3, 4})}; }
  std::int64_t words_of(BufferId buffer) const { return allocated_bytes(builder_.program[buffer].storage) / kWord; }

  /// Each has room for the usual box, and many have just that.
  void add_buffers(bool has_loop) {
    const bool are_matrices = draw::percent(30);
    for (std::int64_t count = draw::between(1, 4); count > 0; --count) {
      const std::int64_t rows = usual_.rows + draw::one_of({0, 0, 0, 1, 2});
      const std::int64_t width = usual_.width + draw::one_of({0, 0, 1, 1, 2, 4});
      const Shape shape = are_matrices ? Shape{rows, width * kElementsInWord} : Shape{rows * width * kElementsInWord};
      builder_.buffer(0, dense_storage(kF16, shape), true);
    }
    for (int views = draw::one_of({0, 0, 1, 1, 2}) + (has_loop ? 1 : 0); views > 0; --views) {
      const BufferId parent = draw::one_of(builder_.pool);
      const std::int64_t step = has_loop && draw::percent(50) ? draw::one_of<std::int64_t>({1, 1, row_of(parent)}) : 0;
      const std::int64_t room = words_of(parent) - (kMostTrips - 1) * step;
      if (room < 1) continue;
      const std::int64_t size = draw::between(std::min(room, usual_.rows * usual_.width), room);
      builder_.pool.push_back(builder_.view(parent, kWord * draw::between(0, room - size),
                                            dense_storage(kF16, {size * kElementsInWord}), kWord * step));
    }
  }

  std::int64_t row_of(BufferId buffer) const {
    return builder_.program[buffer].storage.physical.back() / kElementsInWord;
  }

  std::optional<Span> fresh_span(Box box) const {
    const BufferId buffer = draw::one_of(builder_.pool);
    const std::int64_t row = row_of(buffer);
    const bool is_matrix = builder_.program[buffer].storage.physical.size() == 2;
    const std::int64_t pitch =
        box.rows == 1 ? box.width : (is_matrix ? row : box.width + draw::one_of({0, 0, 1, 1, 2}));
    const std::int64_t room = words_of(buffer) - (box.rows - 1) * pitch - box.width;
    if (room < 0 || row < box.width) return std::nullopt;
    std::int64_t offset = draw::percent(40) ? 0 : draw::between(0, room);
    offset -= std::max<std::int64_t>(0, offset % row + box.width - row);
    return Span{buffer, offset * kWord, box.width * kWord, box.rows, pitch * kWord};
  }

  /// An earlier span, or one a word beside it.
  std::optional<Span> related_span(Box box) const {
    Span span = draw::percent(50) ? spans_.back() : draw::one_of(spans_);
    span.offset += kWord * draw::one_of({0, 0, 0, 0, 1, -1});
    const bool fits = span.offset >= 0 && end_of(span) <= words_of(span.buffer) * kWord;
    return fits && span.rows == box.rows && span.width == box.width * kWord ? std::optional(span) : std::nullopt;
  }

  std::optional<Span> span(Box box, int related) {
    for (int attempt = 0; attempt < 8; ++attempt) {
      const auto found = !spans_.empty() && draw::percent(related) ? related_span(box) : fresh_span(box);
      if (found) return spans_.emplace_back(*found);
    }
    return std::nullopt;
  }

  Step step(Kind kind) {
    for (;;) {
      const Box box = draw::percent(80) ? usual_ : draw_box();
      std::vector<Span> from;
      const int sources = kind == Kind::Fill ? 0 : (kind == Kind::Binary ? 2 : 1);
      for (int each = 0; each < sources; ++each) {
        if (const auto source = span(box, 60)) from.push_back(*source);
      }
      const auto to = span(kind == Kind::Fold ? Box{1, box.rows} : box, 20);
      if (!to || std::ssize(from) < sources) continue;
      if (kind == Kind::Fill) return Fill{*to, {draw::one_of({0U, 0U, 0x3C003C00U, 0x40004000U})}};
      if (kind == Kind::Copy) return Copy{*to, from[0]};
      if (kind == Kind::Update) from.insert(from.begin(), *to);
      if (from.size() == 2) return Opaque{draw::one_of({"plus", "plus", "minus", "times", "larger"}), {*to}, from};
      return Opaque{kind == Kind::Unary ? "negate" : (kind == Kind::Fold ? "total" : "kernel"), {*to}, from};
    }
  }

  TileBuilder builder_{{"small", machine_with_formulas()}};
  Box usual_ = draw_box();
  std::vector<Span> spans_;
};

}  // namespace

TileProgram draw_small_tile_program(unsigned kinds) { return SmallTileProgram().draw(kinds); }

Graph draw_small_graph(unsigned kinds) {
  constexpr std::int64_t kMostElements = 40;
  std::vector some = allowed(kinds, {OpKind::Slice, OpKind::Transpose, OpKind::Pad, OpKind::Reshape, OpKind::Concat,
                                     OpKind::Broadcast, OpKind::Sum, OpKind::Matmul});
  some.insert(some.end(), {OpKind::Copy, draw::one_of({OpKind::Add, OpKind::Sub, OpKind::Mul, OpKind::Gelu}),
                           draw::one_of({OpKind::Add, OpKind::Cast, OpKind::Repeat, OpKind::Repeat})});
  draw::shuffle(some);
  some.resize(std::min<std::size_t>(some.size(), draw::between(2, 4)));
  Shape shape(draw::one_of({1, 2, 2, 2, 3}));
  for (std::int64_t& extent : shape)
    extent = draw::one_of({1, 1, 2, 2, 3, shape.size() < 3 ? 4 : 2, shape.size() < 2 ? 7 : 3});
  GraphBuilder builder("small", {.tiles = 4});
  ValueId last = builder.source({kF16, shape});
  // The builder's own extents suit panels, so most of what it adds is too large, and is taken back.
  for (std::int64_t steps = draw::between(1, 5), attempts = 0; steps > 0 && attempts < 20; ++attempts) {
    GraphBuilder trial = builder;
    const OpKind kind = draw::one_of(some);
    const ValueId from = trial.recent();
    const ValueId made = kind == OpKind::Matmul ? trial.matmul(from, draw::between(1, 4)) : trial.of_kind(kind, from);
    const auto is_large = [](const Op& op) { return element_count(op.type.shape) > kMostElements; };
    if (std::ranges::any_of(trial.graph().ops, is_large)) continue;
    builder = std::move(trial);
    last = made;
    --steps;
  }
  return std::move(builder).finish(last);
}

}  // namespace tileproof
