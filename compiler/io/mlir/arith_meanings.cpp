// The dialects arith and math, on scalars and element by element on tensors.
#include <algorithm>

#include "compiler/io/mlir/cursor.h"
#include "compiler/io/mlir/executor.h"

namespace tileproof::mlir {
namespace {

using Data = std::array<Datum, 3>;
using Element = Datum (*)(Executor&, const Operation&, const Data&);
using Wide = __int128;

std::int64_t wrapped(Wide value, int bits) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(value) << (64 - bits)) >> (64 - bits);
}
Wide without_sign(std::int64_t value, int bits) {
  return static_cast<std::uint64_t>(value) << (64 - bits) >> (64 - bits);
}
int operand_bits(const Operation& op) { return op.operands.at(0).type->bits; }

template <Element kElement>
void elementwise(Executor& run, const Operation& op) {
  const auto element = [&](std::span<const std::int64_t> index) {
    Data data{integer_datum(0), integer_datum(0), integer_datum(0)};
    for (std::size_t at = 0; at < op.operands.size(); ++at) {
      const auto* view = std::get_if<View>(&run.operand(op, at));
      data.at(at) = view != nullptr ? run.memory.load(*view, index) : run.datum(op, at);
    }
    // A `select` on a known condition does not look at its other operand.
    if (op.operands.size() == 3 && data[0].kind == Datum::Kind::Integer) return data[data[0].bits != 0 ? 1 : 2];
    const auto* junk = std::ranges::find(data, Datum::Kind::Junk, &Datum::kind);
    if (junk != data.end() && !result_type(op).format &&
        (op.name.find("div") != std::string::npos || op.name.starts_with("arith.rem")))
      throw Unsupported("may divide by zero, or overflow, on uninitialised memory");
    // One on data need never choose its junk.
    if (op.operands.size() == 3 && data[0].kind == Datum::Kind::Term && junk != data.end())
      return Datum{junk->kind, data[1].kind == data[2].kind ? std::min(data[1].bits, data[2].bits) : kOnOnePath};
    return junk != data.end() ? used_junk(junk->bits) : kElement(run, op, data);
  };
  if (result_type(op).kind == Type::Kind::Scalar) return run.define(op, element({}));
  // Only a `select` has a scalar first, and it chooses a whole operand.
  const auto* condition = std::get_if<Datum>(&run.operand(op, 0));
  if (condition != nullptr && (condition->kind == Datum::Kind::Integer || result_type(op).kind == Type::Kind::Memref))
    return run.define(op, run.operand(op, Executor::known(*condition) != 0 ? 1 : 2));
  const View result = run.memory.allocate(result_type(op), run.view(op, op.operands.size() - 1).sizes);
  for (std::size_t at = condition != nullptr ? 1 : 0; at < op.operands.size(); ++at) {
    if (condition != nullptr) share_lender(*run.view(op, at).buffer, *result.buffer);
    if (run.view(op, at).sizes == result.sizes) continue;
    if (condition != nullptr) throw Unsupported("gives a shape that depends on data");
    throw Fault(Fault::Kind::Operands, "has operands of different shapes");
  }
  run.memory.for_each(result.sizes, [&](const Shape& index) { run.memory.store(result, index, element(index)); });
  run.define(op, result);
}

/// The terms of one operation, with its flags.
class Builder {
 public:
  Builder(Executor& run, const Operation& op) : run_(run), format_(result_type(op).format.value_or(Format::F32)) {
    const Attribute* flags = op.find("fastmath");
    if (flags != nullptr && !flags->text.ends_with("<none>")) fast_math_ = flags->text;
  }

  bool has_flags() const { return !fast_math_.empty(); }

  /// An integer here is a truth value.
  TermId term(Datum datum) const {
    return datum.kind == Datum::Kind::Term ? static_cast<TermId>(datum.bits)
                                           : run_.terms.constant(Format::F32, datum.bits != 0 ? 1 : 0);
  }

  TermId operator()(Scalar op, TermId a, TermId b = 0, TermId c = 0, Latitude latitude = 0) const {
    return run_.terms.compute(op, format_, {a, b, c}, run_.latitude | latitude, fast_math_);
  }

 private:
  Executor& run_;
  Format format_;
  std::string_view fast_math_;
};

template <Scalar kOp>
Datum arithmetic(Executor& run, const Operation& op, const Data& data) {
  if (!result_type(op).format && result_type(op).bits != 1) throw Unsupported("gives an integer that depends on data");
  const Builder make(run, op);
  const auto operand = [&](std::size_t at) { return at < op.operands.size() ? make.term(data[at]) : make.term({}); };
  return term_datum(make(kOp, operand(0), arity(kOp) > 1 ? operand(1) : 0, arity(kOp) > 2 ? operand(2) : 0));
}

/// `maxnumf` and `minnumf` pass over a NaN.
template <Scalar kOp>
Datum extreme_number(Executor& run, const Operation& op, const Data& data) {
  const Builder make(run, op);
  const auto [a, b] = std::minmax({make.term(data[0]), make.term(data[1])});
  const auto may_be_zero = [&](TermId id) {
    return run.terms[id].kind != Term::Kind::Constant || run.terms.value_of(run.terms[id]) == 0;
  };
  const TermId extreme = make(kOp, a, b, 0, may_be_zero(a) && may_be_zero(b) ? kZeroSign : 0);
  return term_datum(
      make(Scalar::Select, make(Scalar::Equal, a, a), make(Scalar::Select, make(Scalar::Equal, b, b), extreme, a), b));
}

/// The predicates are false, oeq, ogt, oge, olt, ole, one, ord, ueq, ugt, uge, ult, ule, une, uno and true.
Datum compare_floats(Executor& run, const Operation& op, const Data& data) {
  const Builder make(run, op);
  const TermId a = make.term(data[0]);
  const TermId b = make.term(data[1]);
  const auto ordered = [&](std::int64_t predicate) {
    switch (predicate) {
      case 1: return make(Scalar::Equal, a, b);
      case 2: return make(Scalar::Less, b, a);
      case 3: return make(Scalar::LessEqual, b, a);
      case 4: return make(Scalar::Less, a, b);
      case 5: return make(Scalar::LessEqual, a, b);
      case 6: return make(Scalar::Max, make(Scalar::Less, a, b), make(Scalar::Less, b, a));
      case 7: return make(Scalar::Min, make(Scalar::Equal, a, a), make(Scalar::Equal, b, b));
      default: throw Unsupported("has a predicate that is not read");
    }
  };
  const std::int64_t predicate = integers(op, "predicate").at(0);
  if (predicate == 0 || predicate == 15) {
    if (make.has_flags()) throw Unsupported("has fastmath, which may make even a constant predicate poison");
    return integer_datum(predicate == 0 ? 0 : -1);
  }
  if (predicate < 8) return term_datum(ordered(predicate));
  // Each unordered predicate denies an ordered one: ueq denies one, ugt denies ole, and so on.
  return term_datum(
      make(Scalar::NotEqual, ordered(predicate == 14 ? 7 : 14 - predicate), make.term(integer_datum(-1))));
}

/// Memory may be used again once it is freed, and equal constants may be merged.
bool may_coincide(const std::shared_ptr<const Allocation>& a, const std::shared_ptr<const Allocation>& b) {
  using enum Allocation::Owner;
  const auto is_apart = [](const auto& each) {
    return each && *each->is_live && !each->cells.empty() && each->owner != Borrowed;
  };
  return !is_apart(a) || !is_apart(b) || (a->owner == Constant && b->owner == Constant) ||
         (a->is_cloned && b->is_cloned);
}

/// The predicates are eq, ne, slt, sle, sgt, sge, ult, ule, ugt and uge.
Datum compare_integers(Executor& run, const Operation& op, const Data& data) {
  const std::int64_t predicate = integers(op, "predicate").at(0);
  if (data[0].kind == Datum::Kind::Address && data[1].kind == Datum::Kind::Address && predicate <= 1) {
    if (data[0] != data[1] && may_coincide(run.addressed[data[0].bits].lock(), run.addressed[data[1].bits].lock()))
      run.memory.doubt("two buffers that are compared may have one address");
    return integer_datum((data[0] == data[1]) == (predicate == 0) ? -1 : 0);
  }
  const auto number = [&](Datum datum) {
    return predicate >= 6 ? without_sign(Executor::known(datum), operand_bits(op)) : Executor::known(datum);
  };
  const Wide a = number(data[0]);
  const Wide b = number(data[1]);
  const std::array holds{a == b, a != b, a<b, a <= b, a> b, a >= b};
  return integer_datum(holds.at(predicate >= 6 ? predicate - 4 : predicate) ? -1 : 0);
}

enum class Integer {
  Add,
  Sub,
  Mul,
  Div,
  Rem,
  FloorDiv,
  CeilDiv,
  Min,
  Max,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  Convert
};

Wide exact(Integer op, Wide a, Wide b, int bits) {
  if (op == Integer::Div || op == Integer::Rem || op == Integer::FloorDiv || op == Integer::CeilDiv) {
    if (b == 0 || (b == -1 && a == -(Wide{1} << (bits - 1)))) throw Unsupported("divides by zero, or overflows");
  }
  if ((op == Integer::ShiftLeft || op == Integer::ShiftRight) && (b < 0 || b >= bits))
    throw Unsupported("shifts too far");
  switch (op) {
    case Integer::Add: return a + b;
    case Integer::Sub: return a - b;
    case Integer::Mul: return a * b;
    case Integer::Div: return a / b;
    case Integer::Rem: return a % b;
    case Integer::FloorDiv: return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
    case Integer::CeilDiv: return a / b + (a % b != 0 && (a < 0) == (b < 0) ? 1 : 0);
    case Integer::Min: return std::min(a, b);
    case Integer::Max: return std::max(a, b);
    case Integer::And: return a & b;
    case Integer::Or: return a | b;
    case Integer::Xor: return a ^ b;
    case Integer::ShiftLeft: return a * (Wide{1} << b);
    case Integer::ShiftRight: return a >> b;
    case Integer::Convert: break;
  }
  return a;
}

template <Integer kOp, bool kIsSigned = true>
Datum integer_arithmetic(Executor& /*run*/, const Operation& op, const Data& data) {
  constexpr bool kIsPolynomial = kOp == Integer::Add || kOp == Integer::Sub || kOp == Integer::Mul;
  const auto number = [&](Datum datum) -> Wide {
    if (kIsPolynomial && datum.kind == Datum::Kind::Layout) return datum.bits;
    return kIsSigned ? Executor::known(datum) : without_sign(Executor::known(datum), operand_bits(op));
  };
  const Wide value = exact(kOp, number(data[0]), number(data[1]), operand_bits(op));
  const std::int64_t result = wrapped(value, result_type(op).bits);
  if (const Attribute* flags = op.find("overflowFlags"); flags != nullptr && !flags->text.ends_with("<none>")) {
    const bool has_sign = data[0].bits < 0 || data[1].bits < 0 || value < 0;
    if (result != value || (has_sign && flags->text.find("nuw") != std::string::npos))
      throw Unsupported("may overflow, against its flags");
  }
  return {data[1].kind == Datum::Kind::Layout ? data[1].kind : data[0].kind, result};
}

template <Integer kOp, Scalar kOnTruth>
Datum logic(Executor& run, const Operation& op, const Data& data) {
  const bool is_known = data[0].kind == Datum::Kind::Integer && data[1].kind == Datum::Kind::Integer;
  return is_known ? integer_arithmetic<kOp>(run, op, data) : arithmetic<kOnTruth>(run, op, data);
}

/// An integer that F32 rounds is infinite in F16 anyway.
template <bool kIsSigned>
Datum to_float(Executor& run, const Operation& op, const Data& data) {
  if (!kIsSigned && data[0].kind == Datum::Kind::Term) return arithmetic<Scalar::Parameter>(run, op, data);
  const std::int64_t value = Executor::known(data[0]);
  const auto rounded = static_cast<float>(kIsSigned ? value : without_sign(value, operand_bits(op)));
  return term_datum(run.terms.constant(result_type(op).format.value(), rounded));
}

template <typename Number, typename... Base>
Number number_in(std::string_view text, Base... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc{} || end != text.data() + text.size()) throw Unsupported("has a value that is not read");
  return value;
}

Datum datum_of_bits(Terms& terms, std::uint64_t bits, const Type& type) {
  const auto own = static_cast<std::uint32_t>(without_sign(static_cast<std::int64_t>(bits), type.bits));
  return type.format ? term_datum(terms.constant_bits(*type.format, own)) : integer_datum(wrapped(bits, type.bits));
}

Datum read_datum(Cursor& in, Terms& terms, const Type& type) {
  const std::string_view text = in.until(" ,]>");
  if (text.starts_with("0x")) return datum_of_bits(terms, number_in<std::uint64_t>(text.substr(2), 16), type);
  if (type.format) return term_datum(terms.constant(*type.format, number_in<double>(text)));
  if (text == "true" || text == "false") return integer_datum(text == "true" ? -1 : 0);
  return integer_datum(wrapped(number_in<std::int64_t>(text), type.bits));
}

/// Long ones are printed as their bytes in hexadecimal, the lowest first.
std::vector<Datum> read_dense(Cursor& in, Terms& terms, const Type& type) {
  if (!in.accept("dense<")) throw Unsupported("has a value that is not read");
  std::vector<Datum> data;
  if (type.bits > 1 && in.accept("\"0x")) {
    while (in.peek() != '"') {
      std::uint64_t bits = 0;
      for (int shift = 0; shift < type.bits; shift += 8) bits |= number_in<std::uint64_t>(in.take(2), 16) << shift;
      data.push_back(datum_of_bits(terms, bits, type));
    }
    return data;
  }
  while (in.peek() != '>') {
    if (!in.accept("[") && !in.accept("]") && !in.accept(",")) data.push_back(read_datum(in, terms, type));
  }
  return data;
}

}  // namespace

Value constant_value(Executor& run, std::string_view text, const Type& type) {
  Cursor in{text};
  if (type.kind == Type::Kind::Scalar) return read_datum(in, run.terms, type);
  run.memory.spend(std::ssize(text) / 8);
  const std::vector<Datum> data = read_dense(in, run.terms, type);
  View view = run.memory.allocate(type, type.shape);
  std::size_t at = 0;
  run.memory.for_each(view.sizes,
                      [&](const Shape& index) { run.memory.store(view, index, data.at(data.size() == 1 ? 0 : at++)); });
  return view;
}

Meanings arith_meanings() {
  using enum Integer;
  return {
      {"arith.constant",
       [](Executor& run, const Operation& op) {
         if (result_type(op).kind == Type::Kind::Memref)
           throw Unsupported("gives a constant memref, which is not read");
         run.define(op, constant_value(run, attribute(op, "value").text, result_type(op)));
       }},
      {"arith.addf", elementwise<arithmetic<Scalar::Add>>},
      {"arith.subf", elementwise<arithmetic<Scalar::Sub>>},
      {"arith.mulf", elementwise<arithmetic<Scalar::Mul>>},
      {"arith.divf", elementwise<arithmetic<Scalar::Div>>},
      {"arith.negf", elementwise<arithmetic<Scalar::Negate>>},
      {"arith.maximumf", elementwise<arithmetic<Scalar::Max>>},
      {"arith.minimumf", elementwise<arithmetic<Scalar::Min>>},
      {"arith.maxnumf", elementwise<extreme_number<Scalar::Max>>},
      {"arith.minnumf", elementwise<extreme_number<Scalar::Min>>},
      {"arith.extf", elementwise<arithmetic<Scalar::Parameter>>},
      {"arith.truncf", elementwise<arithmetic<Scalar::Parameter>>},
      {"arith.select", elementwise<arithmetic<Scalar::Select>>},
      {"math.absf", elementwise<arithmetic<Scalar::Abs>>},
      {"math.sqrt", elementwise<arithmetic<Scalar::Sqrt>>},
      {"math.exp", elementwise<arithmetic<Scalar::Exp>>},
      {"math.tanh", elementwise<arithmetic<Scalar::Tanh>>},
      {"arith.cmpf", elementwise<compare_floats>},
      {"arith.cmpi", elementwise<compare_integers>},
      {"arith.addi", elementwise<integer_arithmetic<Add>>},
      {"arith.subi", elementwise<integer_arithmetic<Sub>>},
      {"arith.muli", elementwise<integer_arithmetic<Mul>>},
      {"arith.divsi", elementwise<integer_arithmetic<Div>>},
      {"arith.divui", elementwise<integer_arithmetic<Div, false>>},
      {"arith.remsi", elementwise<integer_arithmetic<Rem>>},
      {"arith.remui", elementwise<integer_arithmetic<Rem, false>>},
      {"arith.floordivsi", elementwise<integer_arithmetic<FloorDiv>>},
      {"arith.ceildivsi", elementwise<integer_arithmetic<CeilDiv>>},
      {"arith.ceildivui", elementwise<integer_arithmetic<CeilDiv, false>>},
      {"arith.minsi", elementwise<integer_arithmetic<Min>>},
      {"arith.minui", elementwise<integer_arithmetic<Min, false>>},
      {"arith.maxsi", elementwise<integer_arithmetic<Max>>},
      {"arith.maxui", elementwise<integer_arithmetic<Max, false>>},
      {"arith.shli", elementwise<integer_arithmetic<ShiftLeft>>},
      {"arith.shrsi", elementwise<integer_arithmetic<ShiftRight>>},
      {"arith.shrui", elementwise<integer_arithmetic<ShiftRight, false>>},
      {"arith.andi", elementwise<logic<And, Scalar::Min>>},
      {"arith.ori", elementwise<logic<Or, Scalar::Max>>},
      {"arith.xori", elementwise<logic<Xor, Scalar::NotEqual>>},
      {"arith.index_cast", elementwise<integer_arithmetic<Convert>>},
      {"arith.index_castui", elementwise<integer_arithmetic<Convert, false>>},
      {"arith.extsi", elementwise<integer_arithmetic<Convert>>},
      {"arith.extui", elementwise<integer_arithmetic<Convert, false>>},
      {"arith.trunci", elementwise<integer_arithmetic<Convert>>},
      {"arith.sitofp", elementwise<to_float<true>>},
      {"arith.uitofp", elementwise<to_float<false>>},
  };
}

}  // namespace tileproof::mlir
