// Z3 sees + - * /, sqrt, max, min, comparisons and rounding to F16. Any other value is a free variable, which can only
// lose a proof. Two of those are one variable if they are the same function of operands that are shown the same.
#include <set>

#include "compiler/ir/lists.h"
#include "smt/floats.h"
#include "smt/solver.h"
#include "smt/validate/values/any_order.h"
#include "smt/validate/values/bit_values.h"
#include "smt/validate/values/same_values.h"

namespace tileproof::smt {
namespace {

using Id = BitValues::Id;
using Kind = BitValues::Kind;
using Node = BitValues::Node;

constexpr std::chrono::seconds kQueryTime{4};
constexpr std::size_t kMostQueryNodes = 400;

/// Of the variables that one might be the same as.
constexpr std::size_t kMostCandidates = 16;

bool is_interpreted(const Node& node) {
  if (node.kind == Kind::Widen || node.kind == Kind::Round) return type_of(node.detail).format != Format::F8;
  return node.kind == Kind::Scalar;
}

bool has_same_form(const Node& a, const Node& b) {
  return a.kind == b.kind && a.detail == b.detail && a.size == b.size && a.operands.size() == b.operands.size();
}

class Decider {
 public:
  Decider(Store& store, Assumptions assumed, Options options)
      : store_(store), options_(std::move(options)), values_(store, assumed) {}

  BitsAnswer run(std::span<const ElementPair> pairs) && {
    for (const ElementPair& pair : pairs) {
      const Id expected = values_.of(pair.expected, element_bytes(pair.type));
      if (!same(expected, values_.of(pair.found, element_bytes(pair.type)))) return {false, std::move(telling_)};
    }
    return {true};
  }

 private:
  /// The terms of one query. Its variables are numbered as they are met, so the same shape gives the same term.
  struct Query {
    std::set<Id> cuts{};
    std::map<Id, z3::expr> terms{};
    std::vector<Id> variables{};
  };

  bool same(Id a, Id b) {
    if (a == b) return true;
    if (const auto known = answers_.find({a, b}); known != answers_.end()) return known->second;
    const Depth depth(depth_);
    return answers_[{a, b}] = decide(a, b);
  }

  bool decide(Id a, Id b) {
    if (const auto code = values_.telling_code(a, b)) {
      tell(code->first, code->second);
      return false;
    }
    const Node& first = values_[a];
    const Node& second = values_[b];
    if (!is_interpreted(first) && !is_interpreted(second)) {
      return first.kind != Kind::Constant && has_same_form(first, second) &&
             std::ranges::equal(first.operands, second.operands, [&](Id x, Id y) { return same(x, y); });
    }
    // Z3 has one NaN.
    if (!first.is_quiet || !second.is_quiet || first.size != second.size) return false;
    std::set<Id> ours;
    std::set<Id> shared;
    collect(a, {}, ours);
    collect(b, ours, shared);
    // A table's value has a short term, and Z3 may need to know that it was once an F16.
    std::erase_if(shared,
                  [&](Id id) { return !ours.contains(id) || values_[id].variable || !is_interpreted(values_[id]); });
    return (!shared.empty() && proves(a, b, shared)) || proves(a, b, {});
  }

  void collect(Id root, const std::set<Id>& stops, std::set<Id>& found) const {
    for (std::vector<Id> left{root}; !left.empty();) {
      const Id id = left.back();
      left.pop_back();
      if (found.insert(id).second && is_interpreted(values_[id]) && !stops.contains(id))
        left.insert(left.end(), values_[id].operands.begin(), values_[id].operands.end());
    }
  }

  void tell(Id variable, std::uint32_t bits) {
    const std::optional<Label>& input = values_[variable].input;
    if (input) telling_.push_back({{store_.terms().input_name(store_.terms().expression(*input)), input->index}, bits});
  }

  bool proves(Id a, Id b, std::set<Id> cuts) {
    std::set<Id> nodes;
    for (const Id root : {a, b}) collect(root, cuts, nodes);
    if (nodes.size() > kMostQueryNodes) return false;
    if (!solver_) solver_.emplace();
    Query query{std::move(cuts)};
    const z3::expr left = term(a, query);
    const z3::expr differs = !z3::expr(context(), Z3_mk_eq(context(), left, term(b, query)));
    if (proved_.contains(differs.id())) return true;
    options_.timeout = store_.budget().time_left();
    const Answer answer = Proof(*solver_, options_).ask("values", differs, {.limit = kQueryTime, .from_scratch = true});
    if (answer.unsat()) proved_.emplace(differs.id(), differs);
    for (const Id id : answer.sat() ? query.variables : std::vector<Id>{}) {
      const z3::expr value = answer.model->eval(query.terms.at(id), true);
      std::uint64_t bits = ~std::uint64_t{0};
      if (!Z3_fpa_is_numeral_nan(context(), value))
        answer.model->eval(value.mk_to_ieee_bv(), true).is_numeral_u64(bits);
      tell(id, word(bits));
    }
    return answer.unsat();
  }

  z3::context& context() { return solver_->context(); }
  z3::sort sort_of(Bytes size) { return float_sort(context(), size); }

  z3::expr constant(std::uint32_t bits, Bytes size) {
    return {context(), Z3_mk_fpa_to_fp_bv(context(), context().bv_val(bits, word(8 * size)), sort_of(size))};
  }

  z3::expr variable(Id id, Query& query) {
    std::size_t tried = 0;
    for (std::size_t at = 0; at < query.variables.size() && !is_interpreted(values_[id]); ++at) {
      const Id other = query.variables[at];
      if (has_same_form(values_[id], values_[other]) && ++tried <= kMostCandidates && same(other, id))
        return query.terms.at(other);
    }
    query.variables.push_back(id);
    return context().constant(("v" + std::to_string(query.variables.size())).c_str(), sort_of(values_[id].size));
  }

  z3::expr term(Id id, Query& query) {
    if (const auto known = query.terms.find(id); known != query.terms.end()) return known->second;
    const Node& node = values_[id];
    const auto make = [&] {
      if (node.kind == Kind::Constant) return constant(node.detail, node.size);
      if (!is_interpreted(node) || query.cuts.contains(id)) return variable(id, query);
      const auto operands = map_each(node.operands, [&](Id operand) { return term(operand, query); });
      return node.kind == Kind::Scalar ? float_operation(Scalar{node.detail}, operands)
                                       : round_to(operands[0], node.size);
    };
    return query.terms.emplace(id, make()).first->second;
  }

  Store& store_;
  Options options_;
  BitValues values_;
  std::optional<Solver> solver_;
  std::map<unsigned, z3::expr> proved_;  ///< Each is kept, so that its number stays its own.
  std::map<std::pair<Id, Id>, bool> answers_;
  std::vector<std::pair<InputElement, std::uint32_t>> telling_;
  int depth_ = 0;
};

}  // namespace

BitsAnswer have_same_bits(std::span<const ElementPair> pairs, Store& store, Assumptions assumed,
                          const Options& options) {
  return Decider(store, assumed, options).run(pairs);
}

}  // namespace tileproof::smt
