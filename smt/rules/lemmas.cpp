#include "smt/rules/lemmas.h"

#include <fmt/format.h>

#include <functional>

#include "compiler/kernels/fill.h"
#include "smt/rules/arithmetic.h"
#include "smt/rules/lemma_table.h"

namespace tileproof::smt {
namespace {

Ask asking(Proof& proof, const Effort& effort = {}) {
  return [&proof, effort](const std::string& name, const z3::expr& formula) {
    return proof.ask(name, formula, effort).satisfiable;
  };
}

Ask in_its_own_theory(Proof& proof) { return asking(proof, {.from_scratch = true}); }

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
  return follows(asking(proof), name, premises,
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

// IEEE arithmetic that rounds to nearest even. As in the model's results there is one NaN, and `==` compares bits.
z3::sort f16(z3::context& context) { return context.fpa_sort<16>(); }
z3::sort f32(z3::context& context) { return context.fpa_sort<32>(); }
z3::expr widened(const z3::expr& half) { return z3::fpa_to_fpa(half, f32(half.ctx())); }

z3::expr same_but_for_zeros(const z3::expr& a, const z3::expr& b) {
  return a == b || (a.mk_is_zero() && b.mk_is_zero());
}

template <bool kFinite>
Verdict times_zero(Proof& proof, const std::string& name) {
  z3::context& context = proof.context();
  const z3::expr x = context.constant("x", f16(context));
  const z3::expr zero = context.constant("zero", f16(context));
  const z3::expr sum = context.constant("sum", f32(context));
  const z3::expr product = widened(x) * widened(zero);
  const z3::expr finite = !x.mk_is_nan() && !x.mk_is_inf();
  return follows(in_its_own_theory(proof), name, kFinite ? zero.mk_is_zero() && finite : zero.mk_is_zero(),
                 {same_but_for_zeros(sum + product, sum), product.mk_is_zero()});
}

/// By induction on the products: the F32 sum stays the widened F16 one, up to the sign of zero, and rounds back to it.
Verdict zero_panel(Proof& proof, const std::string& name) {
  z3::context& context = proof.context();
  const z3::expr start = context.constant("start", f16(context));
  const z3::expr sum = context.constant("sum", f32(context));
  const z3::expr product = context.constant("product", f32(context));
  return follows(in_its_own_theory(proof), name, same_but_for_zeros(sum, widened(start)) && product.mk_is_zero(),
                 {same_but_for_zeros(sum + product, widened(start)),
                  same_but_for_zeros(z3::fpa_to_fpa(sum, f16(context)), start)});
}

Verdict gemm_resumes(Proof& proof, const std::string& name) {
  z3::context& context = proof.context();
  const z3::expr a = context.constant("a", f32(context));
  const z3::expr b = context.constant("b", f32(context));
  const z3::expr product = context.constant("product", f32(context));
  // Otherwise they are the same bits, and stay so.
  return follows(in_its_own_theory(proof), name, a.mk_is_zero() && b.mk_is_zero(),
                 {same_but_for_zeros(a + product, b + product),
                  same_but_for_zeros(z3::fpa_to_fpa(a, f16(context)), z3::fpa_to_fpa(b, f16(context)))});
}

template <typename Operation>
Verdict commutes(Proof& proof, const std::string& name) {
  z3::context& context = proof.context();
  const z3::expr a = context.constant("a", f16(context));
  const z3::expr b = context.constant("b", f16(context));
  // The claim is symmetric, and of any two operands one is not the larger. Naming that one spares the solver much.
  return follows(in_its_own_theory(proof), name, !(z3::abs(a) > z3::abs(b)), {Operation{}(a, b) == Operation{}(b, a)});
}

void add_float_lemmas(std::vector<Lemma>& lemmas) {
  lemmas.push_back(
      {"finite_times_zero", "a finite F16 times zero changes no F32 sum, up to the sign of zero", times_zero<true>});
  lemmas.push_back({"anything_times_zero", "any F16 times zero changes no F32 sum, up to the sign of zero",
                    times_zero<false>, /*expected_to_hold=*/false});
  lemmas.push_back(
      {"zero_panel", "a panel of zero products changes no F16 running sum, up to the sign of zero", zero_panel});
  lemmas.push_back(
      {"gemm_resumes", "the sign of a zero running sum changes only the sign of later zeros", gemm_resumes});
  lemmas.push_back({"f16_add_commutes", "F16 addition commutes", commutes<std::plus<>>});
  lemmas.push_back({"f16_mul_commutes", "F16 multiplication commutes", commutes<std::multiplies<>>});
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
  solver.context().set_rounding_mode(z3::RNE);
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
