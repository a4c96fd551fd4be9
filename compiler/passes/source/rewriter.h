// Builds a graph from another in one sweep, in which each operation is kept or replaced. The sources come first, so
// that whatever is added can read any of them.
#pragma once

#include "compiler/ir/graph.h"

namespace tileproof {

class Rewriter {
 public:
  explicit Rewriter(const Graph& old);

  /// What stands for a value of the old graph. All other ids here are of the new one.
  ValueId now(ValueId old) const { return renamed_[index_of(old)]; }

  const Shape& shape(ValueId id) const { return graph_[id].type.shape; }

  void keep(ValueId old);
  ValueId keep(ValueId old, std::vector<ValueId> operands);

  /// Lets `value` stand for the old one. It takes over the name, if it has only a made-up one.
  void replace(ValueId old, ValueId value);

  /// Its name is made up from `hint`.
  ValueId add(Op op, const std::string& hint);

  /// Neither adds an operation that would change nothing.
  ValueId reshaped(ValueId id, const Shape& shape);
  ValueId sliced(ValueId id, const Shape& start, const Shape& shape);

  /// Without the values that nothing reads any more. If nothing was replaced, it is the old graph as it was.
  Graph finish() &&;

 private:
  const Graph& old_;
  Graph graph_;
  FreshNames names_;
  std::vector<ValueId> renamed_;
  std::set<ValueId> outputs_;  ///< Of the old graph.
  std::set<ValueId> made_up_;
  bool has_replaced_ = false;
};

}  // namespace tileproof
