#include "compiler/ir/formula.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "compiler/ir/scanner.h"

namespace tileproof {
namespace {

constexpr std::size_t kMostKernels = 1024;
constexpr std::size_t kMostParameters = 8;
constexpr std::size_t kMostNodes = 256;

struct Function {
  std::string_view word;
  Scalar op;
  std::size_t operands;
};

constexpr std::array kFunctions{Function{"max", Scalar::Max, 2},      Function{"min", Scalar::Min, 2},
                                Function{"abs", Scalar::Abs, 1},      Function{"sqrt", Scalar::Sqrt, 1},
                                Function{"exp", Scalar::Exp, 1},      Function{"tanh", Scalar::Tanh, 1},
                                Function{"select", Scalar::Select, 3}};

/// From the loosest to the tightest.
enum Level { kComparison, kSum, kProduct, kUnary };

struct Infix {
  std::string_view mark;
  Scalar op;
  int level;
  bool swapped = false;
};

/// A longer mark comes before one that begins it.
constexpr std::array kInfixes{Infix{"<=", Scalar::LessEqual, kComparison},
                              Infix{">=", Scalar::LessEqual, kComparison, true},
                              Infix{"<", Scalar::Less, kComparison},
                              Infix{">", Scalar::Less, kComparison, true},
                              Infix{"==", Scalar::Equal, kComparison},
                              Infix{"!=", Scalar::NotEqual, kComparison},
                              Infix{"+", Scalar::Add, kSum},
                              Infix{"-", Scalar::Sub, kSum},
                              Infix{"*", Scalar::Mul, kProduct},
                              Infix{"/", Scalar::Div, kProduct}};

/// Spells the definition anew as it reads it, so that spacing and the spelling of numbers make no difference.
class FormulaParser {
 public:
  explicit FormulaParser(Scanner& in) : in_(in) {}

  FormulaKernel parse(std::string name) && {
    in_.expect("(");
    do {
      const Position where = in_.position();
      const std::string_view parameter = in_.name("a parameter's name");
      if (std::ranges::count(parameters_, parameter) > 0)
        in_.fail(where, fmt::format("'{}' is named twice", parameter));
      if (parameters_.size() == kMostParameters)
        in_.fail(where, fmt::format("a kernel has at most {} parameters", kMostParameters));
      parameters_.push_back(parameter);
    } while (in_.accept(","));
    in_.expect(")");
    in_.expect("=");
    formula_.parameters = parameters_.size();
    text_ = fmt::format("({}) = ", fmt::join(parameters_, ", "));
    if (Scanner ahead = in_; ahead.accept_word("fold") && ahead.peek() == '(') {
      fold();
    } else {
      expression(kComparison);
    }
    if (!in_.at_statement_end()) in_.fail_expecting("an operator or the end of the line");
    return {std::move(name), std::move(text_), std::make_shared<Formula>(std::move(formula_))};
  }

 private:
  void fold() {
    static constexpr std::array<std::string_view, 4> kWords{"max", "min", "add", "mul"};
    static constexpr std::array kFolds{Scalar::Max, Scalar::Min, Scalar::Add, Scalar::Mul};
    if (parameters_.size() != 1) in_.fail(in_.position(), "a fold has one parameter");
    in_.accept_word("fold");
    in_.expect("(");
    const std::size_t which = in_.one_of(kWords, "max, min, add or mul");
    formula_.fold = kFolds.at(which);
    text_ += fmt::format("fold({}", kWords.at(which));
    copy(",", ", ");
    expression(kComparison);
    copy(")", ")");
  }

  void copy(std::string_view mark, std::string_view spelling) {
    in_.expect(mark);
    text_ += spelling;
  }

  /// Each call counts toward the limit, so that brackets cannot nest without end.
  void spend() {
    if (++spent_ > kMostNodes) in_.fail(in_.position(), fmt::format("a formula has at most {} terms", kMostNodes));
  }

  std::size_t add(FormulaNode node) {
    formula_.nodes.push_back(std::move(node));
    return formula_.nodes.size() - 1;
  }

  std::size_t expression(int level) {
    if (level == kUnary) return unary();
    std::size_t left = expression(level + 1);
    for (;;) {
      const auto* infix = std::ranges::find_if(
          kInfixes, [&](const Infix& each) { return each.level == level && in_.accept(each.mark); });
      if (infix == kInfixes.end()) return left;
      text_ += fmt::format(" {} ", infix->mark);
      const std::size_t right = expression(level + 1);
      left = add({infix->op, {infix->swapped ? right : left, infix->swapped ? left : right}});
      // `a < b < c` never means what it seems to.
      if (level == kComparison) return left;
    }
  }

  std::size_t unary() {
    spend();
    if (in_.accept("-")) {
      text_ += '-';
      return add({Scalar::Negate, {unary()}});
    }
    if (in_.accept("(")) {
      text_ += '(';
      const std::size_t inner = expression(kComparison);
      copy(")", ")");
      return inner;
    }
    return is_name_start(in_.peek()) ? named() : number();
  }

  std::size_t number() {
    const Position where = in_.position();
    if (in_.peek() != '.' && (in_.peek() < '0' || in_.peek() > '9')) in_.fail_expecting("a number, a name or '('");
    const auto value = static_cast<float>(in_.real());
    if (value > std::numeric_limits<float>::max()) in_.fail(where, "this number is too large for F32");
    text_ += fmt::to_string(value);
    return add({.op = Scalar::Number, .number = value});
  }

  std::size_t named() {
    const Position where = in_.position();
    const std::string_view name = in_.name("a name");
    text_ += name;
    if (in_.peek() == '(') return function(name, where);
    const auto found = std::ranges::find(parameters_, name);
    if (found == parameters_.end())
      in_.fail(where, fmt::format("there is no parameter '{}'{}", name, suggestion(name, parameters_)));
    return add({.op = Scalar::Parameter, .parameter = static_cast<std::size_t>(found - parameters_.begin())});
  }

  std::size_t function(std::string_view name, Position where) {
    if (name == "fold") in_.fail(where, "a fold must be the whole formula");
    const auto* found = std::ranges::find(kFunctions, name, &Function::word);
    if (found == kFunctions.end()) {
      const auto words = map_each(kFunctions, &Function::word);
      in_.fail(where, fmt::format("there is no function '{}'{}", name, suggestion_or_list(name, words, "functions")));
    }
    FormulaNode node{found->op};
    copy("(", "(");
    do {
      if (!node.operands.empty()) text_ += ", ";
      node.operands.push_back(expression(kComparison));
    } while (in_.accept(","));
    copy(")", ")");
    if (node.operands.size() != found->operands)
      in_.fail(where, fmt::format("{} takes {} operand{}", name, found->operands, found->operands == 1 ? "" : "s"));
    return add(std::move(node));
  }

  Scanner& in_;
  std::vector<std::string_view> parameters_;
  Formula formula_;
  std::string text_;
  std::size_t spent_ = 0;
};

/// Any other span is unsafe, which the judges report.
bool is_moderate(const Span& span) {
  return span.width >= 0 && span.rows >= 0 && span.width <= kMaxAddress && span.rows <= kMaxAddress / 4;
}

}  // namespace

const FormulaKernel* find_kernel(const Machine& machine, std::string_view name) {
  const auto found = std::ranges::find(machine.kernels, name, &FormulaKernel::name);
  return found != machine.kernels.end() ? &*found : nullptr;
}

std::optional<std::string> formula_call_defect(const TileProgram& program, const Opaque& call, const Formula& formula) {
  if (call.to.size() != 1 || call.from.size() != formula.parameters) {
    return fmt::format("{} takes one destination and {} source{}", call.name, formula.parameters,
                       formula.parameters == 1 ? "" : "s");
  }
  if (!is_moderate(call.to[0]) || !std::ranges::all_of(call.from, is_moderate)) return std::nullopt;
  for (const auto* spans : {&call.to, &call.from}) {
    for (const Span& span : *spans) {
      const Bytes size = element_bytes(program[span.buffer].storage.element);
      if ((span.offset | span.width | (span.rows > 1 ? span.pitch : 0)) % size != 0)
        return fmt::format("{} works on whole elements, and its span of {} splits one", call.name,
                           program[span.buffer].name);
    }
  }
  const std::int64_t results = elements_in(program, call.to[0]);
  for (const Span& span : call.from) {
    const std::int64_t count = elements_in(program, span);
    if (count == results || (formula.fold && results > 0 && count > 0 && count % results == 0)) continue;
    return fmt::format("{} writes {} element{}, and reads {} of {}, which must be {}", call.name, results,
                       results == 1 ? "" : "s", count, program[span.buffer].name,
                       formula.fold ? "a multiple of that" : "as many");
  }
  return std::nullopt;
}

void parse_kernel(Scanner& scanner, Machine& machine) {
  const Position where = scanner.position();
  const std::string_view name = scanner.name("a kernel's name");
  if (find_kernel(machine, name) != nullptr)
    scanner.fail(where, fmt::format("the kernel '{}' is declared twice", name));
  if (machine.kernels.size() == kMostKernels)
    scanner.fail(where, fmt::format("a program has at most {} kernels", kMostKernels));
  machine.kernels.push_back(FormulaParser(scanner).parse(std::string(name)));
}

}  // namespace tileproof
