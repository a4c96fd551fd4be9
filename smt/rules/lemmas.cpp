#include "smt/rules/lemmas.h"

#include <fmt/format.h>

#include <functional>

#include "compiler/kernels/fill.h"
#include "smt/rules/arithmetic.h"
#include "smt/rules/lemma_table.h"

namespace tileproof::smt {
namespace {

Ask in_its_own_theory(Proof& proof) {
  return [&proof](const std::string& name, const z3::expr& formula) {
    return proof.ask(name, formula, {.from_scratch = true}).satisfiable;
  };
}

// Every dividend in worker_share is natural, so C++ and SMT-LIB divide alike.
Verdict covers_once(Proof& proof, const std::string& name, Arrangement arrangement) {
  z3::context& context = proof.context();
  const z3::expr rows = context.int_const("rows");
  const z3::expr words = context.int_const("words");
  const z3::expr row = context.int_const("row");
  const z3::expr word = context.int_const("word");
  const auto count = [&](const z3::expr& condition) {
    return z3::ite(condition, context.int_val(1), context.int_val(0));
  };
  z3::expr writers = context.int_val(0);
  z3::expr advances = context.bool_val(true);
  for (int worker = 0; worker < kWorkers; ++worker) {
    const WorkerShare<z3::expr> share = worker_share(arrangement, rows, words, worker);
    const z3::expr step = share.row_step.simplify();
    const z3::expr distance = row - share.first_row;
    advances = advances && step > 0;
    writers = writers + count(distance >= 0 && z3::mod(distance, step) == 0 && distance / step < share.rows &&
                              share.first_word <= word && word < share.end_word);
  }
  const z3::expr premises = words >= 0 && (arrangement == Arrangement::Contiguous ? rows == 1 : rows >= 0);
  const Ask linear = [&](const std::string& query, const z3::expr& formula) {
    return proof.ask(query, formula).satisfiable;
  };
  return follows(linear, name, premises,
                 {advances, writers == count(0 <= row && row < rows && 0 <= word && word < words)});
}

void add_fill_lemmas(std::vector<Lemma>& lemmas) {
  using enum Arrangement;
  for (const auto& entry : {std::pair{Contiguous, "contiguous"}, std::pair{RowsPerWorker, "rows_per_worker"},
                            std::pair{SharedRows, "shared_rows"}}) {
    lemmas.push_back(
        {fmt::format("{}_covers_once", entry.second),
         fmt::format("for all {}widths, the workers of a {} fill clear each of its words once, and no other",
                     entry.first == Contiguous ? "" : "rows and ", entry.second),
         [=](Proof& proof, const std::string& name) { return covers_once(proof, name, entry.first); }});
  }
}

void add_multiplication_lemmas(std::vector<Lemma>& lemmas) {
  using Statement = std::function<std::pair<z3::expr, z3::expr>(const z3::expr_vector&)>;
  const auto add = [&](const char* title, const char* claim, const Statement& statement) {
    lemmas.push_back({title, claim, [=](Proof& proof, const std::string& name) {
                        z3::expr_vector integers(proof.context());
                        for (const char* letter : {"a", "b", "c", "d", "e"}) {
                          integers.push_back(proof.context().int_const(letter));
                        }
                        const auto [premises, conclusion] = statement(integers);
                        return follows(in_its_own_theory(proof), name, premises, {conclusion});
                      }});
  };
  add("product_sign", "the sign of a product of integers follows from the signs of its factors",
      [](const z3::expr_vector& x) { return std::pair{x.ctx().bool_val(true), sign_axiom(x[0], x[1], x[0] * x[1])}; });
  add("product_residue", "if a leaves r modulo m, then a*b is congruent to r*b", [](const z3::expr_vector& x) {
    return std::pair{x[0] == x[2] * x[4] + x[3], residue_axiom(x[0], x[1], x[0] * x[1], x[2], x[3], x[4], x[4] * x[1])};
  });
  add("product_ring_laws", "multiplication of integers commutes, associates and distributes over addition",
      [](const z3::expr_vector& x) {
        return std::pair{x.ctx().bool_val(true), x[0] * x[1] == x[1] * x[0] &&
                                                     (x[0] * x[1]) * x[2] == x[0] * (x[1] * x[2]) &&
                                                     x[0] * (x[1] + x[2]) == x[0] * x[1] + x[0] * x[2]};
      });
}

/// IEEE arithmetic that rounds to nearest even. As in the model's results there is one NaN, and `==` compares bits.
class Floats {
 public:
  explicit Floats(Proof& proof) : context_(proof.context()) {}

  z3::sort f16() { return context_.fpa_sort(5, 11); }
  z3::sort f32() { return context_.fpa_sort(8, 24); }
  z3::expr any(const char* name, const z3::sort& format) { return context_.constant(name, format); }
  z3::expr add(const z3::expr& a, const z3::expr& b) { return wrap(Z3_mk_fpa_add(context_, nearest_, a, b)); }
  z3::expr mul(const z3::expr& a, const z3::expr& b) { return wrap(Z3_mk_fpa_mul(context_, nearest_, a, b)); }
  z3::expr to(const z3::sort& format, const z3::expr& a) {
    return wrap(Z3_mk_fpa_to_fp_float(context_, nearest_, a, format));
  }
  z3::expr zero(const z3::expr& a) { return wrap(Z3_mk_fpa_is_zero(context_, a)); }
  z3::expr finite(const z3::expr& a) {
    return !wrap(Z3_mk_fpa_is_nan(context_, a)) && !wrap(Z3_mk_fpa_is_infinite(context_, a));
  }
  z3::expr larger_in_magnitude(const z3::expr& a, const z3::expr& b) { return z3::abs(a) > z3::abs(b); }
  z3::expr same(const z3::expr& a, const z3::expr& b) { return wrap(Z3_mk_eq(context_, a, b)); }
  z3::expr same_but_for_zeros(const z3::expr& a, const z3::expr& b) { return same(a, b) || (zero(a) && zero(b)); }

 private:
  z3::expr wrap(Z3_ast term) { return z3::to_expr(context_, term); }

  z3::context& context_;
  z3::expr nearest_ = wrap(Z3_mk_fpa_rne(context_));
};

Verdict times_zero(Proof& proof, const std::string& name, bool finite) {
  Floats ieee(proof);
  const z3::expr x = ieee.any("x", ieee.f16());
  const z3::expr zero = ieee.any("zero", ieee.f16());
  const z3::expr sum = ieee.any("sum", ieee.f32());
  const z3::expr product = ieee.mul(ieee.to(ieee.f32(), x), ieee.to(ieee.f32(), zero));
  return follows(in_its_own_theory(proof), name, finite ? ieee.zero(zero) && ieee.finite(x) : ieee.zero(zero),
                 {ieee.same_but_for_zeros(ieee.add(sum, product), sum), ieee.zero(product)});
}

/// By induction on the products: the F32 sum stays the widened F16 one, up to the sign of zero, and rounds back to it.
Verdict zero_panel(Proof& proof, const std::string& name) {
  Floats ieee(proof);
  const z3::expr start = ieee.any("start", ieee.f16());
  const z3::expr sum = ieee.any("sum", ieee.f32());
  const z3::expr product = ieee.any("product", ieee.f32());
  const z3::expr widened = ieee.to(ieee.f32(), start);
  return follows(in_its_own_theory(proof), name, ieee.same_but_for_zeros(sum, widened) && ieee.zero(product),
                 {ieee.same_but_for_zeros(ieee.add(sum, product), widened),
                  ieee.same_but_for_zeros(ieee.to(ieee.f16(), sum), start)});
}

Verdict commutes(Proof& proof, const std::string& name,
                 z3::expr (Floats::*operation)(const z3::expr&, const z3::expr&)) {
  Floats ieee(proof);
  const z3::expr a = ieee.any("a", ieee.f16());
  const z3::expr b = ieee.any("b", ieee.f16());
  // The claim is symmetric, and of any two operands one is not the larger. Naming that one spares the solver much.
  return follows(in_its_own_theory(proof), name, !ieee.larger_in_magnitude(a, b),
                 {ieee.same((ieee.*operation)(a, b), (ieee.*operation)(b, a))});
}

void add_float_lemmas(std::vector<Lemma>& lemmas) {
  using namespace std::placeholders;
  lemmas.push_back({"finite_times_zero", "a finite F16 times zero changes no F32 sum, up to the sign of zero",
                    std::bind(times_zero, _1, _2, true)});
  lemmas.push_back({"anything_times_zero", "any F16 times zero changes no F32 sum, up to the sign of zero",
                    std::bind(times_zero, _1, _2, false), /*expected_to_hold=*/false});
  lemmas.push_back(
      {"zero_panel", "a panel of zero products changes no F16 running sum, up to the sign of zero", zero_panel});
  lemmas.push_back({"f16_add_commutes", "F16 addition commutes", std::bind(commutes, _1, _2, &Floats::add)});
  lemmas.push_back({"f16_mul_commutes", "F16 multiplication commutes", std::bind(commutes, _1, _2, &Floats::mul)});
}

}  // namespace

Verdict follows(const Ask& ask, const std::string& name, z3::expr premises, const std::vector<z3::expr>& conclusions) {
  if (ask(name + "-premises", premises) != Satisfiable::Yes) return Verdict::Unknown;
  for (const z3::expr& conclusion : conclusions) {
    const Satisfiable broken = ask(name, premises && !conclusion);
    if (broken != Satisfiable::No) return broken == Satisfiable::Yes ? Verdict::Refuted : Verdict::Unknown;
    premises = premises && conclusion;
  }
  return Verdict::Holds;
}

std::vector<LemmaResult> prove_lemmas(const Options& options) {
  std::vector<Lemma> lemmas;
  add_multiplication_lemmas(lemmas);
  add_order_lemmas(lemmas);
  add_fill_lemmas(lemmas);
  add_float_lemmas(lemmas);

  std::vector<LemmaResult> results;
  Solver solver;
  for (const Lemma& lemma : lemmas) {
    const auto start = std::chrono::steady_clock::now();
    Proof proof(solver, options);
    const Verdict verdict = lemma.prove(proof, lemma.name);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    results.push_back({lemma.name, lemma.claim, lemma.expected_to_hold, verdict, taken.count()});
  }
  return results;
}

}  // namespace tileproof::smt
