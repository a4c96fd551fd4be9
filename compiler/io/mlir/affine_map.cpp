#include "compiler/io/mlir/affine_map.h"

#include <algorithm>
#include <array>

#include "compiler/io/mlir/cursor.h"

namespace tileproof::mlir {
namespace {

using Kind = AffineStep::Kind;

constexpr std::size_t kMostInputs = 256;

class MapParser {
 public:
  explicit MapParser(Cursor& in) : in_(in) {}

  AffineMap parse() && {
    const auto declare = [&] {
      if (names_.size() == kMostInputs) throw InputError("an affine map has too many dimensions and symbols");
      names_.push_back(in_.word());
    };
    in_.expect("(");
    in_.list(")", declare);
    if (in_.accept("[")) in_.list("]", declare);
    AffineMap map{names_.size()};
    const bool is_set = in_.accept(":");
    if (!is_set) in_.expect("->");
    in_.expect("(");
    in_.list(")", [&] {
      sum(map.results.emplace_back(), 0);
      if (!is_set) return;
      map.is_equality.push_back(in_.accept("== 0"));
      if (!map.is_equality.back()) in_.expect(">= 0");
    });
    return map;
  }

 private:
  void sum(AffineExpression& steps, int depth) {
    product(steps, depth);
    for (bool adds = false; (adds = in_.accept("+")) || in_.accept("-");) {
      product(steps, depth);
      steps.push_back({adds ? Kind::Add : Kind::Sub});
    }
  }

  std::optional<Kind> product_operator() {
    if (in_.accept("*")) return Kind::Mul;
    if (in_.accept("floordiv")) return Kind::FloorDiv;
    if (in_.accept("ceildiv")) return Kind::CeilDiv;
    return in_.accept("mod") ? std::optional(Kind::Mod) : std::nullopt;
  }

  void product(AffineExpression& steps, int depth) {
    factor(steps, depth);
    while (const auto kind = product_operator()) {
      factor(steps, depth);
      steps.push_back({*kind});
    }
  }

  void factor(AffineExpression& steps, int depth) {
    if (depth > kDeepestNesting) throw InputError("an affine expression nests too deeply");
    if (const auto number = in_.integer()) {
      steps.push_back({Kind::Number, *number});
    } else if (in_.accept("-")) {
      factor(steps, depth + 1);
      steps.insert(steps.end(), {{Kind::Number, -1}, {Kind::Mul}});
    } else if (in_.accept("(")) {
      sum(steps, depth + 1);
      in_.expect(")");
    } else {
      const auto found = std::ranges::find(names_, in_.word());
      if (found == names_.end()) throw InputError("expected an affine expression");
      steps.push_back({Kind::Input, found - names_.begin()});
    }
  }

  Cursor& in_;
  std::vector<std::string_view> names_;
};

/// False if there is no value.
bool combine(Kind kind, std::int64_t& a, std::int64_t b) {
  if (kind == Kind::Add) return !__builtin_add_overflow(a, b, &a);
  if (kind == Kind::Sub) return !__builtin_sub_overflow(a, b, &a);
  if (kind == Kind::Mul) return !__builtin_mul_overflow(a, b, &a);
  if (b <= 0) return false;
  const std::int64_t remainder = a % b;
  if (kind == Kind::FloorDiv) a = a / b - (remainder < 0 ? 1 : 0);
  if (kind == Kind::CeilDiv) a = a / b + (remainder > 0 ? 1 : 0);
  if (kind == Kind::Mod) a = remainder + (remainder < 0 ? b : 0);
  return true;
}

}  // namespace

std::vector<AffineMap> parse_affine_maps(std::string_view text) {
  std::vector<AffineMap> maps;
  Cursor in{text};
  in.accept("[");
  while (in.accept("affine_map<") || in.accept("affine_set<")) {
    maps.push_back(MapParser(in).parse());
    in.expect(">");
    in.accept(",");
  }
  return maps;
}

std::optional<std::int64_t> evaluate(const AffineExpression& expression, std::span<const std::int64_t> inputs) {
  // Each pair of brackets keeps at most a sum and a product waiting.
  std::array<std::int64_t, 2 * kDeepestNesting + 4> stack;
  std::size_t height = 0;
  for (const AffineStep& step : expression) {
    if (step.kind == Kind::Number || step.kind == Kind::Input) {
      stack[height++] = step.kind == Kind::Number ? step.value : inputs[step.value];
    } else if (--height; !combine(step.kind, stack[height - 1], stack[height])) {
      return std::nullopt;
    }
  }
  return stack[0];
}

}  // namespace tileproof::mlir
