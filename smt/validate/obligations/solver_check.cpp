// Questions in linear integer arithmetic. Z3's integers are unbounded, so no span overflows them.
#include "smt/validate/obligations/solver_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "smt/solver.h"

namespace tileproof::smt {
namespace {

/// In regions. When the cache is full, it and Z3's context start afresh.
constexpr std::size_t kMaxCacheWeight = 1 << 19;
constexpr std::size_t kMaxPending = 1 << 14;

/// A query costs far more than a question about a few numbers, so such questions go together.
constexpr std::size_t kBatchWeight = 256;
constexpr std::size_t kMostBatchedWeight = 10;

/// SMT-LIB has no `or` of one formula.
z3::expr any_of(const z3::expr_vector& formulas) { return formulas.size() == 1 ? formulas[0] : z3::mk_or(formulas); }

/// Builds the formula that a counterexample to a question satisfies.
class Encoder {
 public:
  explicit Encoder(z3::context& context) : context_(context), integers_(context.int_sort()) {}

  z3::expr operator()(const SpanFits& span) {
    const z3::expr offset = number(span.offset);
    const z3::expr width = number(span.width);
    const z3::expr rows = number(span.rows);
    const z3::expr pitch = number(span.pitch);
    // Rows ascend, so the first and the last bound the others.
    return !(width > 0 && rows > 0 && pitch >= width && offset >= 0 &&
             offset + (rows - 1) * pitch + width <= number(span.size) && divides(span.word, offset) &&
             divides(span.word, width) && divides(span.word, pitch));
  }

  z3::expr operator()(const ViewFits& view) {
    const z3::expr trip = context_.int_const("trip");
    const z3::expr end = number(view.offset) + trip * number(view.step) + number(view.size);
    return !divides(8, number(view.offset)) || !divides(8, number(view.step)) ||
           (within(trip, 0, view.trips) && end > number(view.parent_size));
  }

  z3::expr operator()(const BufferPlaced& buffer) {
    const z3::expr address = number(buffer.address);
    return address < number(buffer.sram_begin) || address + number(buffer.size) > number(buffer.sram_end) ||
           !divides(buffer.align, address);
  }

  z3::expr operator()(const GemmPlaced& gemm) {
    const z3::expr result = number(gemm.result);
    const z3::expr left = number(gemm.left);
    z3::expr holds =
        divides(gemm.align, result) && divides(gemm.align, left) && divides(gemm.align, number(gemm.right));
    if (!gemm.is_placed) return !holds;
    holds = holds && left + number(gemm.left_size) + number(gemm.tail) <= number(gemm.sram_end);
    if (!gemm.has_banks) return !holds;
    const z3::expr region1 = number(gemm.region1);
    const auto element = [&](const z3::expr& address) { return element_of(gemm, address); };
    holds = holds && (element(left + number(gemm.left_size) - 1) < element(result) ||
                      element(result + number(gemm.result_size) - 1) < element(left));
    return !(gemm.reads_result ? holds && result >= region1 : holds);
  }

  z3::expr operator()(const LoopbackApart& send) {
    const auto lies_below = [&](const LoopbackApart::End& low, const LoopbackApart::End& high) {
      const z3::expr last = number(low.address) + number(send.trips - 1) * number(low.step) +
                            number(send.rows - 1) * number(low.pitch) + number(send.width - 1);
      return element_of(send, last) < element_of(send, number(high.address));
    };
    const z3::expr trip = context_.int_const("trip");
    z3::expr in_range = within(trip, 0, send.trips);
    const auto any_element = [&](const LoopbackApart::End& end, const char* row_name, const char* column_name) {
      const z3::expr row = context_.int_const(row_name);
      const z3::expr column = context_.int_const(column_name);
      in_range = in_range && within(row, 0, send.rows) && within(column, 0, send.width);
      return element_of(send, number(end.address) + trip * number(end.step) + row * number(end.pitch) + column);
    };
    const z3::expr written = any_element(send.to, "to_row", "to_column");
    const z3::expr read = any_element(send.from, "from_row", "from_column");
    // The first two follow from the rest. They have no variable, and settle most questions without a search.
    return !lies_below(send.to, send.from) && !lies_below(send.from, send.to) && in_range && written == read;
  }

  z3::expr operator()(const Disjoint& question) {
    z3::expr written = context_.bool_val(false);
    z3::expr_vector clashes(context_);
    for (const bool writes : {true, false}) {
      for (const Use& use : question.uses) {
        if (use.is_write != writes) continue;
        const z3::expr touches = holds_byte(use.region);
        clashes.push_back(written && touches);
        if (writes) written = written || touches;
      }
    }
    return with_columns(any_of(clashes));
  }

  z3::expr operator()(const Survives& question) {
    z3::expr_vector needed(context_);
    for (const Region& region : question.needed) needed.push_back(holds_byte(region));
    z3::expr good = context_.bool_val(question.starts_good);
    for (const auto& [region, is_good] : question.writes) {
      good = is_good ? holds_byte(region) || good : !holds_byte(region) && good;
    }
    return with_columns(any_of(needed) && !good);
  }

 private:
  z3::expr number(std::int64_t value) { return {context_, Z3_mk_int64(context_, value, integers_)}; }
  z3::expr divides(Bytes word, const z3::expr& value) { return z3::mod(value, number(word)) == 0; }
  z3::expr byte() { return context_.int_const("byte"); }
  z3::expr within(const z3::expr& value, std::int64_t begin, std::int64_t end) {
    return value >= number(begin) && value <= number(end - 1);
  }

  /// The number of the memory element that holds an address.
  template <typename Banked>
  z3::expr element_of(const Banked& banks, const z3::expr& address) {
    const z3::expr region1 = number(banks.region1);
    const z3::expr standard = number(banks.standard_bytes);
    return z3::ite(address < region1, address / standard,
                   region1 / standard + (address - region1) / number(banks.interleaved_bytes));
  }

  /// For each pitch the byte gets a row and a column, by name: with `mod`, Z3 times out.
  z3::expr holds_byte(const Region& region) {
    z3::expr inside = within(byte(), region.offset, region.end());
    if (region.rows == 1) return inside;
    const Bytes pitch = region.pitch;
    if (!columns_.contains(pitch)) columns_.emplace(pitch, context_.int_const(fmt::format("column{}", pitch).c_str()));
    const z3::expr& column = columns_.at(pitch);
    const Bytes first = (region.offset % pitch + pitch) % pitch;
    if (first + region.width <= pitch) return inside && within(column, first, first + region.width);
    return inside && !within(column, first + region.width - pitch, first);
  }

  z3::expr with_columns(z3::expr formula) {
    for (const auto& [pitch, column] : columns_) {
      const z3::expr row = context_.int_const(fmt::format("row{}", pitch).c_str());
      formula = formula && byte() == row * number(pitch) + column && within(column, 0, pitch);
    }
    return formula;
  }

  z3::context& context_;
  z3::sort integers_;
  std::map<Bytes, z3::expr> columns_;
};

z3::expr counterexample(z3::context& context, const Question& question) {
  return std::visit(Encoder(context), question);
}

std::size_t weight(const Question& question) {
  if (const auto* disjoint = std::get_if<Disjoint>(&question)) return 4 + disjoint->uses.size();
  if (const auto* survives = std::get_if<Survives>(&question)) {
    return 4 + survives->needed.size() + survives->writes.size();
  }
  return 4;
}

bool is_about_bytes(const Question& question) {
  return std::holds_alternative<Disjoint>(question) || std::holds_alternative<Survives>(question);
}

bool has_no_counterexample(Proof& proof, const char* name, const z3::expr& formula) {
  const Answer answer = proof.ask(name, formula);
  if (answer.satisfiable == Satisfiable::Unknown) throw GaveUp(answer.reason);
  return answer.unsat();
}

void require_agreement(const char* name, bool walk, bool z3) {
  if (walk == z3) return;
  throw InternalError(fmt::format("the engines disagree: by the labels a {} obligation {}, and by Z3 it {}", name,
                                  walk ? "holds" : "fails", z3 ? "holds" : "fails"));
}

}  // namespace

SolverCheck::SolverCheck(Options options, Budget& budget) : options_(std::move(options)), budget_(budget) {}
SolverCheck::~SolverCheck() = default;

void SolverCheck::expect(const char* name, Question question, bool holds) {
  budget_.tick(weight(question));
  if (last_answer_ == nullptr || last_answer_->first != question) {
    const auto answer = answers_.find(question);
    last_answer_ = answer != answers_.end() ? &*answer : nullptr;
  }
  if (last_answer_ != nullptr) return require_agreement(name, holds, last_answer_->second);
  const auto entry = pending_.try_emplace(std::move(question), Expectation{name, holds}).first;
  if (entry->second.holds != holds) {
    throw InternalError(fmt::format("the labels gave two answers to one {} obligation", name));
  }
  if (pending_.size() >= kMaxPending) settle();
}

void SolverCheck::settle() {
  using Entry = decltype(pending_)::value_type;
  if (pending_.empty()) return;
  const std::map<Question, Expectation> questions = std::exchange(pending_, {});
  if (answers_weight_ > kMaxCacheWeight) {
    answers_.clear();
    last_answer_ = nullptr;
    answers_weight_ = 0;
    solver_.reset();
  }
  if (!solver_) solver_ = std::make_unique<Solver>();
  Proof proof(*solver_, {budget_.time_left(), options_.smt2_dir});

  std::vector<const Entry*> batch;
  const auto ask = [&](std::span<const Entry* const> entries) {
    z3::expr_vector counterexamples(proof.context());
    for (const Entry* entry : entries) counterexamples.push_back(counterexample(proof.context(), entry->first));
    return has_no_counterexample(proof, entries[0]->second.name, any_of(counterexamples));
  };
  const auto ask_alone = [&](const Entry* entry) {
    require_agreement(entry->second.name, entry->second.holds, ask({&entry, 1}));
  };
  const auto ask_batch = [&] {
    if (batch.empty() || ask(batch)) return batch.clear();
    std::ranges::for_each(batch, ask_alone);
    throw InternalError("Z3 refutes a set of obligations, and none of them alone");
  };
  std::size_t batch_weight = 0;
  for (const Entry& entry : questions) {
    if (!entry.second.holds || weight(entry.first) > kMostBatchedWeight) {
      ask_alone(&entry);
      continue;
    }
    // A query that is written to a file is named for its kind of obligation.
    const bool is_other_kind =
        !batch.empty() && !options_.smt2_dir.empty() && std::string_view(batch[0]->second.name) != entry.second.name;
    if (batch_weight >= kBatchWeight || is_other_kind) {
      ask_batch();
      batch_weight = 0;
    }
    batch.push_back(&entry);
    batch_weight += is_about_bytes(entry.first) ? 4 * weight(entry.first) : weight(entry.first);
  }
  ask_batch();
  for (const auto& [question, expectation] : questions) {
    answers_weight_ += weight(question);
    answers_.emplace(question, expectation.holds);
  }
}

}  // namespace tileproof::smt
