// Calls, loops and branches, and the affine dialect's arithmetic on indices.
#include <algorithm>
#include <cmath>

#include "compiler/io/mlir/views.h"

namespace tileproof::mlir {
namespace {

/// A terminator's operands are read by the operation around it.
void nothing(Executor& /*run*/, const Operation& /*op*/) {}

/// The results of a map, on the operands from `next` on.
Shape mapped(const Executor& run, const Operation& op, std::string_view name, std::size_t& next) {
  const AffineMap& map = attribute(op, name).maps.at(0);
  return apply_map(map, run.indices(op, std::exchange(next, next + map.inputs), map.inputs));
}

std::int64_t extreme(std::span<const std::int64_t> values, bool is_largest) {
  if (values.empty()) throw Unsupported("has a map with no results");
  return is_largest ? std::ranges::max(values) : std::ranges::min(values);
}

std::int64_t trips_of(std::int64_t lower, std::int64_t upper, std::int64_t step, int bits = 64) {
  if (step <= 0) throw Unsupported("has a step that is not positive");
  if (bits == 0) throw Unsupported("has a counter that is no integer");
  const std::int64_t trips = upper <= lower ? 0 : (multiply_add(-1, lower, upper) - 1) / step + 1;
  if (multiply_add(trips, step, lower) > (INT64_MAX >> (64 - bits))) throw Unsupported("overflows its counter");
  return trips;
}

void loop(Executor& run, const Operation& op, std::int64_t lower, std::int64_t upper, std::int64_t step,
          Values carried) {
  const std::int64_t trips = trips_of(lower, upper, step, op.regions.at(0).at(0).arguments.at(0).type->bits);
  run.memory.spend(trips);
  // The body is an allocation scope, although the usual lowering keeps its allocas until the function returns.
  const auto leaves_its_scope = [older = run.memory.last_buffer()](const Value& value) {
    const auto* view = std::get_if<View>(&value);
    if (view == nullptr) return false;
    const Allocation& home = view->buffer->lender ? *view->buffer->lender : *view->buffer;
    return home.owner == Allocation::Owner::Stack && home.number > older;
  };
  for (std::int64_t trip = 0; trip < trips; ++trip) {
    carried.insert(carried.begin(), integer_datum(lower + trip * step));
    carried = run.yielded(op.regions.at(0), carried);
    if (std::ranges::any_of(carried, leaves_its_scope)) run.memory.doubt("a loop yields an alloca of its own body");
  }
  run.define_all(op, std::move(carried));
}

void affine_for(Executor& run, const Operation& op) {
  std::size_t next = 0;
  const std::int64_t lower = extreme(mapped(run, op, "lowerBoundMap", next), true);
  const std::int64_t upper = extreme(mapped(run, op, "upperBoundMap", next), false);
  loop(run, op, lower, upper, integers(op, "step").at(0), run.operands(op, next));
}

void scf_for(Executor& run, const Operation& op) {
  loop(run, op, run.integer(op, 0), run.integer(op, 1), run.integer(op, 2), run.operands(op, 3));
}

void scf_while(Executor& run, const Operation& op) {
  for (Values values = run.operands(op);;) {
    const Operation& condition = run.run(op.regions.at(0), values);
    values = run.operands(condition, 1);
    if (run.integer(condition, 0) == 0) return run.define_all(op, std::move(values));
    values = run.yielded(op.regions.at(1), values);
  }
}

void branch(Executor& run, const Operation& op, std::size_t region) {
  if (!op.regions.at(region).empty()) run.define_all(op, run.yielded(op.regions[region], {}));
}

void scf_if(Executor& run, const Operation& op) {
  if (run.datum(op, 0).kind == Datum::Kind::Term) return branch_on_data(run, op);
  branch(run, op, run.integer(op, 0) != 0 ? 0 : 1);
}

void affine_if(Executor& run, const Operation& op) {
  std::size_t next = 0;
  const std::vector<bool>& is_equality = attribute(op, "condition").maps.at(0).is_equality;
  const bool holds =
      std::ranges::equal(mapped(run, op, "condition", next), is_equality,
                         [](std::int64_t value, bool is_exact) { return is_exact ? value == 0 : value >= 0; });
  branch(run, op, holds ? 0 : 1);
}

/// The default region comes first.
void index_switch(Executor& run, const Operation& op) {
  const Shape& cases = integers(op, "cases");
  const auto found = std::ranges::find(cases, run.integer(op, 0));
  branch(run, op, found == cases.end() ? 0 : found - cases.begin() + 1);
}

/// Calls `finish` with the terminator of each iteration. The region takes the indices, and then `shared`.
void parallel(Executor& run, const Operation& op, const Shape& lower, const Shape& upper, const Shape& steps,
              const Values& shared, const auto& finish) {
  Shape trips(lower.size());
  for (std::size_t axis = 0; axis < trips.size(); ++axis)
    trips[axis] = trips_of(lower[axis], upper.at(axis), steps.at(axis));
  Values arguments(trips.size());
  arguments.insert(arguments.end(), shared.begin(), shared.end());
  run.memory.begin_parallel();
  run.memory.for_each(trips, [&](const Shape& trip) {
    run.memory.next_iteration();
    for (std::size_t axis = 0; axis < trip.size(); ++axis)
      arguments[axis] = integer_datum(lower[axis] + trip[axis] * steps[axis]);
    finish(run.run(op.regions.at(0), arguments));
  });
  run.memory.end_parallel();
}

/// Whether it is one operation on its two arguments, which over the reals gives the same in any order.
bool is_symmetric(const Block& reducer) {
  constexpr std::array kNames{"arith.addf",    "arith.mulf",  "arith.maximumf", "arith.minimumf", "arith.maxnumf",
                              "arith.minnumf", "arith.addi",  "arith.muli",     "arith.andi",     "arith.ori",
                              "arith.xori",    "arith.maxsi", "arith.minsi",    "arith.maxui",    "arith.minui"};
  const Operation& step = reducer.operations.at(0);
  return reducer.operations.size() == 2 && std::ranges::count(kNames, step.name) > 0 &&
         std::ranges::is_permutation(step.operands, reducer.arguments, {}, &Name::slot, &Name::slot) &&
         reducer.operations[1].operands.at(0).slot == step.results.at(0).slot;
}

void scf_parallel(Executor& run, const Operation& op) {
  const std::size_t rank = op.regions.at(0).at(0).arguments.size();
  Values totals = run.operands(op, 3 * rank);
  const auto reduce = [&](const Operation& last) {
    for (std::size_t at = 0; at < totals.size(); ++at) {
      if (!is_symmetric(last.regions.at(at).at(0))) run.memory.doubt("a reduction may depend on its order");
      run.reduce_in_parallel(
          [&] { totals[at] = run.yielded(last.regions.at(at), std::array{totals[at], run.operand(last, at)}).at(0); });
    }
  };
  parallel(run, op, run.indices(op, 0, rank), run.indices(op, rank, rank), run.indices(op, 2 * rank, rank), {}, reduce);
  run.define_all(op, std::move(totals));
}

/// Each bound is the largest or least of a group of the map's results.
Shape parallel_bounds(Executor& run, const Operation& op, const std::string& side, std::size_t& next) {
  const Shape values = mapped(run, op, side + "BoundsMap", next);
  const Shape& groups = integers(op, side + "BoundsGroups");
  Shape bounds(integers(op, "steps").size());
  std::span<const std::int64_t> rest = values;
  for (std::size_t axis = 0; axis < bounds.size(); ++axis) {
    const std::size_t size = std::min<std::size_t>(groups.at(groups.size() == 1 ? 0 : axis), rest.size());
    bounds[axis] = extreme(rest.first(size), side == "lower");
    rest = rest.subspan(size);
  }
  return bounds;
}

/// The operation and its starting value. The kinds were renumbered after version 19; these have meant nothing else.
std::pair<Scalar, double> reduction_of(std::int64_t kind, const Type& type) {
  if (type.format && kind == 0) return {Scalar::Add, 0};
  if (type.format && kind == 12) return {Scalar::Mul, 1};
  if (type.format && kind == 4) return {Scalar::Max, -HUGE_VAL};
  if (type.format && (kind == 6 || kind == 8)) return {Scalar::Min, HUGE_VAL};
  throw Unsupported("has a reduction that is not read");
}

void affine_parallel(Executor& run, const Operation& op) {
  std::size_t next = 0;
  const Shape lower = parallel_bounds(run, op, "lower", next);
  const Shape upper = parallel_bounds(run, op, "upper", next);
  std::vector<Scalar> kinds;
  Values totals;
  for (const Name& result : op.results) {
    const auto [kind, start] = reduction_of(integers(op, "reductions").at(kinds.size()), *result.type);
    kinds.push_back(kind);
    totals.emplace_back(term_datum(run.terms.constant(*result.type->format, start)));
  }
  parallel(run, op, lower, upper, integers(op, "steps"), {}, [&](const Operation& last) {
    for (std::size_t at = 0; at < totals.size(); ++at) {
      auto& total = std::get<Datum>(totals[at]);
      const Datum part = run.datum(last, at);
      if (part.kind != Datum::Kind::Term) total = {Datum::Kind::Junk, part.bits};
      if (total.kind != Datum::Kind::Term) continue;
      const std::array<TermId, 3> both{static_cast<TermId>(total.bits), static_cast<TermId>(part.bits)};
      run.reduce_in_parallel(
          [&] { total = term_datum(run.terms.compute(kinds[at], *op.results[at].type->format, both, run.latitude)); });
    }
  });
  run.define_all(op, std::move(totals));
}

void scf_forall(Executor& run, const Operation& op) {
  std::size_t next = 0;
  const Shape lower = run.mixed(op, integers(op, "staticLowerBound"), next);
  const Shape upper = run.mixed(op, integers(op, "staticUpperBound"), next);
  const Shape steps = run.mixed(op, integers(op, "staticStep"), next);
  Values outputs;
  while (outputs.size() < op.results.size()) {
    View output = destination(run, op, next++);
    output.buffer->is_shared = true;
    outputs.emplace_back(std::move(output));
  }
  parallel(run, op, lower, upper, steps, outputs, [](const Operation&) {});
  for (const Value& output : outputs) std::get<View>(output).buffer->is_shared = false;
  run.define_all(op, std::move(outputs));
}

/// Its insertions have no order, so each counts as an iteration.
void in_parallel(Executor& run, const Operation& op) {
  run.memory.begin_parallel();
  run.run(op.regions.at(0), {});
  run.memory.end_parallel();
}

void call(Executor& run, const Operation& op) {
  const Operation& callee = *run.symbols.functions.at(symbol(op, "callee"));
  if (!has_body(callee)) return run.call_external(op, callee);
  run.define_all(op, run.call(callee, run.operands(op)));
}

void alloca_scope(Executor& run, const Operation& op) {
  run.memory.begin_frame();
  branch(run, op, 0);
  run.memory.end_frame();
}

template <bool kIsLargest>
void affine_extreme(Executor& run, const Operation& op) {
  std::size_t next = 0;
  run.define(op, integer_datum(extreme(mapped(run, op, "map", next), kIsLargest)));
}

void affine_apply(Executor& run, const Operation& op) {
  std::size_t next = 0;
  Datum result = integer_datum(mapped(run, op, "map", next).at(0));
  for (std::size_t at = 0; at < op.operands.size(); ++at) {
    if (run.datum(op, at).kind == Datum::Kind::Layout) result.kind = Datum::Kind::Layout;
  }
  if (const std::string& map = attribute(op, "map").text;
      result.kind == Datum::Kind::Layout &&
      (map.find("div") != std::string::npos || map.find("mod") != std::string::npos))
    throw Unsupported("divides an integer that depends on a ? of a layout");
  run.define(op, result);
}

/// The sizes of `rank` dimensions, from the operands at `next` on. That of the outermost may be left out, and is then
/// 0.
Shape basis_of(const Executor& run, const Operation& op, std::size_t next, std::size_t rank) {
  const Attribute* fixed = op.find("static_basis");
  Shape basis = fixed != nullptr ? run.mixed(op, fixed->integers, next) : run.indices(op, next);
  if (std::ranges::any_of(basis, [](std::int64_t size) { return size <= 0; }))
    throw Unsupported("has a basis that is not positive");
  if (basis.size() < rank) basis.insert(basis.begin(), 0);
  return basis;
}

/// Passes may rely on the bounds that a basis states.
void require_below(std::int64_t index, std::int64_t size, bool may_be_negative) {
  if ((index < 0 && !may_be_negative) || (size > 0 && index >= size))
    throw Unsupported("has an index outside its basis");
}

void delinearize(Executor& run, const Operation& op) {
  const Shape basis = basis_of(run, op, 1, op.results.size());
  std::int64_t rest = run.integer(op, 0);
  for (std::size_t at = op.results.size(); at-- > 1;) {
    const std::int64_t remainder = rest % basis.at(at);
    run.define(op, integer_datum(remainder + (remainder < 0 ? basis[at] : 0)), at);
    rest = rest / basis[at] - (remainder < 0 ? 1 : 0);
  }
  require_below(rest, basis.at(0), basis[0] == 0);
  run.define(op, integer_datum(rest));
}

void linearize(Executor& run, const Operation& op) {
  const std::size_t rank = op.operands.size() - std::ranges::count(integers(op, "static_basis"), kDynamic);
  const Shape basis = basis_of(run, op, rank, rank);
  const Attribute* disjoint = op.find("disjoint");
  std::int64_t sum = 0;
  for (std::size_t at = 0; at < rank; ++at) {
    if (at == 0 || (disjoint != nullptr && disjoint->text != "false"))
      require_below(run.integer(op, at), basis.at(at), at == 0);
    sum = multiply_add(sum, basis.at(at), run.integer(op, at));
  }
  run.define(op, integer_datum(sum));
}

}  // namespace

Meanings control_meanings() {
  return {
      {"func.call", call},
      {"func.return", nothing},
      {"affine.for", affine_for},
      {"affine.if", affine_if},
      {"affine.parallel", affine_parallel},
      {"affine.yield", nothing},
      {"affine.prefetch", nothing},
      {"affine.apply", affine_apply},
      {"affine.max", affine_extreme<true>},
      {"affine.min", affine_extreme<false>},
      {"affine.delinearize_index", delinearize},
      {"affine.linearize_index", linearize},
      {"scf.for", scf_for},
      {"scf.while", scf_while},
      {"scf.condition", nothing},
      {"scf.if", scf_if},
      {"scf.index_switch", index_switch},
      {"scf.execute_region", [](Executor& run, const Operation& op) { branch(run, op, 0); }},
      {"scf.parallel", scf_parallel},
      {"scf.reduce", nothing},
      {"scf.reduce.return", nothing},
      {"scf.forall", scf_forall},
      {"scf.forall.in_parallel", in_parallel},
      {"scf.yield", nothing},
      {"memref.alloca_scope", alloca_scope},
      {"memref.alloca_scope.return", nothing},
      {"memref.prefetch", nothing},
      {"tensor.yield", nothing},
      {"linalg.yield", nothing},
  };
}

}  // namespace tileproof::mlir
