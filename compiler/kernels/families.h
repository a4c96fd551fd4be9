// The description of each kernel, beside its row of `kKernelSyntax`. The interpreter must not read it.
#pragma once

#include "compiler/kernels/family.h"

namespace tileproof {

extern const KernelFamily kBinaryFamily;
extern const KernelFamily kBlockSoftmaxFamily;
extern const KernelFamily kCastFamily;
extern const KernelFamily kGemmFamily;
extern const KernelFamily kMergeFamily;
extern const KernelFamily kPackFamily;
extern const KernelFamily kProducerFamily;
extern const KernelFamily kReduceFamily;
/// A reduction whose last additions go straight to another order, or to FP8.
extern const KernelFamily kReducePackFamily;
extern const KernelFamily kSoftmaxFamily;

/// What one element of a result is made from. Its family says whether padding counts as elements.
enum class Reach {
  Element,  ///< The same element of each operand. A smaller operand repeats.
  Row,      ///< Its whole row of the first operand, and its column of the others.
  Blocks,   ///< Its row of every operand, in every block.
  Stack,    ///< The same element of the first operand, and of each array in the second, which is stored like it.
  Product,  ///< A row of the first operand and a column of the second, padding included.
};

struct KernelDescription {
  const KernelFamily& family;
  Reach reach;
};

inline KernelDescription description_of(Kernel kernel) {
  switch (kernel) {
    case Kernel::Gemm: return {kGemmFamily, Reach::Product};
    case Kernel::Reduce: return {kReduceFamily, Reach::Stack};
    case Kernel::Add:
    case Kernel::Sub:
    case Kernel::Div:
    case Kernel::Mul: return {kBinaryFamily, Reach::Element};
    case Kernel::Gelu:
    case Kernel::BiasGelu: return {kProducerFamily, Reach::Element};
    case Kernel::LayerNorm: return {kProducerFamily, Reach::Row};
    case Kernel::Softmax: return {kSoftmaxFamily, Reach::Row};
    case Kernel::BlockSoftmax: return {kBlockSoftmaxFamily, Reach::Blocks};
    case Kernel::Merge: return {kMergeFamily, Reach::Blocks};
    case Kernel::ReducePack: return {kReducePackFamily, Reach::Stack};
    case Kernel::Cast: return {kCastFamily, Reach::Element};
    case Kernel::Pack: return {kPackFamily, Reach::Element};
  }
  throw InternalError("unknown kernel");
}

/// Whether the call works on physical extents. If not, it reads only logical elements, and zeroes its result's padding.
inline bool reads_padding(const TileProgram& program, const Call& call) {
  return family_of(call.kernel).reads_padding(program, call);
}

}  // namespace tileproof
