// What a Softmax reads.
//
// A mask is a large negative term. Beside it, F16 has no digits left for the scores, and in a row that is masked
// throughout they are all that matters. Yet the model's own F32 loses them too, beside -1e9 though not beside -1e4. So
// the scores take one of two ways, which both give what F32 gives:
//
//   a constant mask that leaves F32 enough digits in each row     is shifted to a largest of 0, and added in F16
//   any other mask                                                is computed and added in F32, and each row then
//   shifted
#pragma once

#include "compiler/io/onnx/builder.h"

namespace tileproof::onnx {

class Origins;

class Scores {
 public:
  Scores(Builder& builder, const Origins& origins) : builder_(builder), origins_(origins) {}

  struct Prepared {
    Value value{};           ///< It has the same softmax, and F16 can hold it.
    bool has_score = false;  ///< Each row has a finite element, unless a product has overflowed.
  };

  /// `axes` ascend, and are taken together.
  Prepared prepared(const Value& scores, const Shape& axes);

 private:
  std::optional<Prepared> with_constant_mask(const Value& scores, const Shape& axes);
  ValueId in_f32(ValueId id, int depth = 0);

  Builder& builder_;
  const Origins& origins_;
  std::vector<Value> masks_;  ///< Exporters compute the same mask anew for each layer.
  std::map<ValueId, ValueId> in_f32_;
};

}  // namespace tileproof::onnx
