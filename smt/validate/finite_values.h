// What `assume finite_values` lets a walk know: a logical element that the host or arithmetic made, and that is not
// junk, is finite in its own format. So a GEMM gives the same bits with a zero in its place, if it meets only zeros.
//
//     blob 7, an f16[2,12] in [2,16]    | values ...... padding | values ...... padding |
//     the K tail of an F16 activation        |^^^^|        ^^^^                              the first may go
//
// That is judged by where the bytes were made, since their labels do not say whether they were logical.
#pragma once

#include <set>

#include "smt/validate/store.h"

namespace tileproof::smt {

class FiniteValues {
 public:
  /// All the physical bytes of a buffer, as the host or arithmetic has just made them.
  void add(Piece whole, const Storage& storage, Store& store);

  /// If the call is a GEMM, puts zeros in place of the finite values in its activation's K padding, from the K on at
  /// which all its weights are known zeros.
  void cancel_k_tail(const TileProgram& program, const Call& call, std::vector<Contents>& inputs, Store& store);

  /// Whether each blob in which this has found a finite value has the logical elements of one that `other` made.
  bool trusts_only(const FiniteValues& other, Store& store) const;

 private:
  bool is_finite(Piece element, Format format, Store& store);

  std::map<BlobId, Storage> made_;
  std::set<BlobId> trusted_;
};

}  // namespace tileproof::smt
