// What each kernel takes: the tables of kernels in docs/tile-programs.md, on symbols. What no sizes could mend is
// plainly `false`. A kernel that is not here makes its rule unknown.
#include <algorithm>

#include "smt/rules/buffer_terms.h"

namespace tileproof::smt::rules {
namespace {

using enum OrderKind;

class Operands {
 public:
  Operands(const Encoding& encoding, const Buffers& buffers, const Call& call)
      : in_(encoding),
        math_(encoding.math()),
        call_(call),
        y_(buffers[index_of(call.result)]),
        never_(in_.truth(false)) {
    for (const BufferId operand : call.operands) from_.push_back(&buffers[index_of(operand)]);
  }

  z3::expr taken() {
    switch (call_.kernel) {
      case Kernel::Gemm: return gemm();
      case Kernel::Reduce:
        if (!all_f16()) return never_;
        return math_.divisible(y_.count(), 8) && math_.equal(x().count(), y_.count()) && is_stack_of(y_);
      case Kernel::Add:
      case Kernel::Sub:
      case Kernel::Mul:
      case Kernel::Div: return binary();
      case Kernel::Gelu:
        if (to_f8()) return producer();
        return all_f16() ? arranged_alike(x()) && math_.divisible(y_.count(), 2) : never_;
      case Kernel::Cast: return cast();
      case Kernel::Pack: return x().element == y_.element && same_rank() ? in_.equal(x().logical, y_.logical) : never_;
      case Kernel::BiasGelu:
      case Kernel::LayerNorm: return producer();
      case Kernel::Softmax:
        return all_f16() && x().order.kind == y_.order.kind && (is(y_, Linear) || is(y_, AmpLeft)) ? rows() : never_;
      case Kernel::BlockSoftmax: return block_softmax();
      case Kernel::Merge: return merge();
      case Kernel::ReducePack:
        if (y_.element == kF32 || x().element != kF16 || x(1).element != kF16 || !same_rank()) return never_;
        return in_.equal(x().logical, y_.logical) && math_.divisible(x().count(), 8) &&
               in_.equal(x(1).logical, x(1).physical) && is_stack_of(x());
      default:
        throw BeyondProver("the prover has no meaning for the kernel " + std::string(syntax_of(call_.kernel).word));
    }
  }

  z3::expr may_overwrite(std::size_t operand) {
    switch (call_.kernel) {
      case Kernel::Add:
      case Kernel::Sub:
      case Kernel::Mul:
      case Kernel::Div: return in_.truth(true);
      case Kernel::Reduce: return in_.truth(operand == 0);
      case Kernel::Gelu: return in_.truth(!to_f8());
      case Kernel::BiasGelu:
      case Kernel::LayerNorm:
      case Kernel::Softmax: return operand == 0 && !to_f8() ? arranged_alike(x()) : never_;
      default: return never_;
    }
  }

 private:
  const BufferTerms& x(std::size_t operand = 0) const { return *from_[operand]; }
  static bool is(const BufferTerms& buffer, OrderKind kind) { return buffer.order.kind == kind; }
  bool to_f8() const { return y_.element.format == Format::F8; }
  bool same_rank() const { return x().logical.size() == y_.logical.size(); }

  bool all_f16() const {
    return y_.element == kF16 &&
           std::ranges::all_of(from_, [](const BufferTerms* each) { return each->element == kF16; });
  }

  z3::expr arranged_alike(const BufferTerms& other) {
    return other.order == y_.order ? in_.equal(other.physical, y_.physical) : never_;
  }

  z3::expr is_stack_of(const BufferTerms& layer) {
    return math_.equal(in_.paths.divide(x(1).count(), layer.count()).remainder, 0);
  }

  z3::expr gemm() {
    const BufferTerms& w = x(1);
    if (y_.element != kF16 || x().element == kF32 || w.element.format != x().element.format || !is(y_, AmpLeft) ||
        !is(x(), AmpLeft) || !is(w, AmpRight) || w.physical.size() != 2)
      return never_;
    return math_.equal(w.physical[0], x().physical.back()) &&
           in_.equal(y_.as_matrix().physical, {x().as_matrix().physical[0], w.physical[1]});
  }

  z3::expr binary() {
    if (!all_f16()) return never_;
    z3::expr fits = arranged_alike(x(1));
    const Polynomials& part = x(1).physical;
    for (std::ptrdiff_t kept = 0;
         is(y_, Linear) && is(x(1), Linear) && kept <= std::min(std::ssize(part), std::ssize(y_.physical)); ++kept) {
      Polynomials suffix(part.size() - kept, 1);
      suffix.insert(suffix.end(), y_.physical.end() - kept, y_.physical.end());
      fits = fits || in_.equal(part, suffix);
    }
    return arranged_alike(x()) && fits;
  }

  /// What the kernels that read logical rows have in common.
  z3::expr rows() {
    if (x().element != kF16 || !same_rank()) return never_;
    z3::expr all = in_.equal(x().logical, y_.logical);
    for (std::size_t operand = 1; operand < from_.size(); ++operand) {
      if (x(operand).element != kF16 || !is(x(operand), Linear)) return never_;
      Polynomials row(x(operand).logical.size(), 1);
      row.back() = y_.logical.back();
      all = all && in_.equal(x(operand).logical, row);
    }
    return all;
  }

  z3::expr rows_of_multiples(std::int64_t columns) {
    const z3::expr shaped = rows();
    return shaped.is_false() ? never_ : shaped && math_.divisible(y_.logical.back(), columns);
  }

  z3::expr cast() {
    if (to_f8() && !is(y_, Linear)) {
      if (x().order.kind == y_.order.kind) return rows();
      return is(x(), Linear) && is(y_, AmpLeft) ? rows_of_multiples(4) : never_;
    }
    return x().element != y_.element && is(y_, Linear) ? arranged_alike(x()) : never_;
  }

  z3::expr producer() {
    if (y_.element == kF32 || !is(x(), Linear) || !(is(y_, Linear) || (to_f8() && is(y_, AmpLeft)))) return never_;
    return rows_of_multiples(to_f8() ? 4 : (call_.kernel == Kernel::BiasGelu ? 2 : 1));
  }

  z3::expr block_softmax() {
    if (!all_f16() || !is(y_, AmpLeft) || !is(x(), AmpLeft) || !same_rank()) return never_;
    Polynomials wanted = x().logical;
    wanted.back() =
        in_.paths.divide(wanted.back() + (kPanelColumns - 1), kPanelColumns).quotient * kPanelColumns + kRowStatistics;
    return in_.equal(y_.logical, wanted);
  }

  z3::expr merge() {
    if (!all_f16() || x().logical.size() != 3 || x(1).logical.size() != 3) return never_;
    const Polynomial rows = product_of({y_.logical.begin(), y_.logical.end() - 1});
    return in_.equal(x().logical, {x().logical[0], rows, y_.logical.back()}) &&
           in_.equal(x(1).logical, {x().logical[0], rows, kRowStatistics});
  }

  const Encoding& in_;
  Arithmetic& math_;
  const Call& call_;
  const BufferTerms& y_;
  std::vector<const BufferTerms*> from_;
  z3::expr never_;
};

}  // namespace

z3::expr takes(const Encoding& encoding, const Buffers& buffers, const Call& call) {
  return Operands(encoding, buffers, call).taken();
}

z3::expr may_overwrite(const Encoding& encoding, const Buffers& buffers, const Call& call, std::size_t operand) {
  return Operands(encoding, buffers, call).may_overwrite(operand);
}

}  // namespace tileproof::smt::rules
