// Both sides of a branch on data are run from the same memory. Each result, and each element that either side writes,
// then becomes a `select` between the two.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/io/mlir/executor.h"

namespace tileproof::mlir {
namespace {

struct Side {
  Values results{};
  Writes writes{};
};

/// No input need take this side, so a fault in it proves nothing.
Side try_side(Executor& run, const Region& region, Datum condition, bool holds) {
  if (region.empty()) return {};
  try {
    run.memory.begin_trial();
    const std::size_t outer = run.path.size();
    run.path += fmt::format("{}value {} is {}", kWhere, condition.bits, holds);
    Values results = run.yielded(region, {});
    run.path.resize(outer);
    return {std::move(results), run.memory.end_trial()};
  } catch (const Fault& fault) {
    throw Unsupported(std::string(fault.what()) + ", under a condition that depends on data");
  }
}

Datum choose(Executor& run, Datum condition, Datum a, Datum b, bool are_truths = false) {
  if (a == b) return a;
  if (a.kind == Datum::Kind::Junk || b.kind == Datum::Kind::Junk)
    return {Datum::Kind::Junk, a.kind == b.kind ? std::min(a.bits, b.bits) : kOnOnePath};
  const auto term = [&](Datum datum) {
    if (datum.kind == Datum::Kind::Term) return static_cast<TermId>(datum.bits);
    if (!are_truths) throw Unsupported("gives an integer that depends on data");
    return run.terms.constant(Format::F32, datum.bits != 0 ? 1 : 0);
  };
  const std::array terms{term(condition), term(a), term(b)};
  return term_datum(run.terms.compute(Scalar::Select, run.terms[terms[1]].format, terms, run.latitude));
}

Value choose(Executor& run, Datum condition, const Value& a, const Value& b, const Type& type) {
  if (type.kind == Type::Kind::Scalar)
    return choose(run, condition, std::get<Datum>(a), std::get<Datum>(b), type.bits == 1);
  const auto& x = std::get<View>(a);
  const auto& y = std::get<View>(b);
  if (x.buffer == y.buffer && x.offset == y.offset && x.sizes == y.sizes && x.strides == y.strides) return x;
  if (type.kind == Type::Kind::Memref || x.sizes != y.sizes)
    throw Unsupported("gives a memref or a shape that depends on data");
  View result = run.memory.allocate(type, x.sizes);
  run.memory.for_each(x.sizes, [&](const Shape& index) {
    const Datum first = run.memory.load(x, index);
    run.memory.store(result, index, choose(run, condition, first, run.memory.load(y, index), type.bits == 1));
  });
  for (const View* side : {&x, &y}) share_lender(*side->buffer, *result.buffer);
  return result;
}

}  // namespace

void branch_on_data(Executor& run, const Operation& op) {
  const Datum condition = run.datum(op, 0);
  // `fastmath` can make it poison, and a branch on that is undefined even where both sides do the same.
  if (const auto id = static_cast<TermId>(condition.bits); (run.terms[id].latitude & kFastMath) != 0)
    run.assume(fmt::format("value {}, {}, is not poison", id, run.terms.text(id, 1)));
  const Side taken = try_side(run, op.regions.at(0), condition, true);
  const Side other = try_side(run, op.regions.at(1), condition, false);
  Writes all = taken.writes;
  all.insert(other.writes.begin(), other.writes.end());
  run.memory.spend(std::ssize(all));
  for (const auto& write : all) {
    const View& element = write.second.first;
    const auto left_by = [&](const Side& side) {
      const auto found = side.writes.find(write.first);
      return found != side.writes.end() ? found->second.second : run.memory.cell(element, {}).datum;
    };
    run.memory.store(element, {}, choose(run, condition, left_by(taken), left_by(other)));
  }
  for (std::size_t at = 0; at < op.results.size(); ++at)
    run.define(op, choose(run, condition, taken.results.at(at), other.results.at(at), *op.results[at].type), at);
}

}  // namespace tileproof::mlir
