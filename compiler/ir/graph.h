// A graph: operations on whole tensors, in the order that they run. docs/graphs.md gives its meaning.
#pragma once

#include <set>
#include <string_view>

#include "compiler/ir/errors.h"
#include "compiler/ir/layout.h"
#include "compiler/ir/lists.h"
#include "compiler/ir/operations.h"

namespace tileproof {

/// A value is named by the index of the operation that makes it.
enum class ValueId : std::uint32_t {};

constexpr std::size_t index_of(ValueId id) { return static_cast<std::size_t>(id); }
constexpr ValueId value_id(std::size_t index) { return static_cast<ValueId>(index); }

/// How many ways a matmul is split, or each head of an attention, whose `k` counts blocks of keys.
struct Grid {
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::int64_t k = 1;
  bool operator==(const Grid&) const = default;
};

/// What planning records about a matmul or sum, whose F16 additions do not associate. The contributors are the K
/// blocks of a matmul, or the indices of a sum's axis. Each element of part p of the result starts from contributor
/// `seeds[p]`, and adds the others in ascending order.
struct SumOrder {
  std::int64_t k_block = 0;  ///< Matmul only: K values in each block but the last. A multiple of the panel's lanes.
  Shape seeds{};
  bool operator==(const SumOrder&) const = default;
};

struct Op {
  OpKind kind{};
  std::string name{};  ///< Empty unless it has a value.
  TensorType type{};
  std::vector<ValueId> operands{};

  ValueSource source{};        ///< Input, Param.
  std::int64_t axis = 0;       ///< Sum, Concat.
  Shape perm{};                ///< Transpose: axis i of the result is axis perm[i] of the operand.
  Shape start{}, step{};       ///< Slice: result index i is operand index start + i * step.
  Shape before{};              ///< Pad: zeros in front of the operand. The rest of `type` is zeros behind it.
  std::int64_t trips = 0;      ///< Repeat.
  std::optional<Grid> grid{};  ///< Matmul, Attention.
  std::int64_t stage = 0;      ///< Matmul, Sum: contributors that arrive in one stage. 0 leaves it to planning.
  std::optional<SumOrder> sum_order{};  ///< Matmul, Sum.
  std::optional<Layout> layout{};       ///< Pinned by the user, or filled in by planning.
  std::int64_t heads = 1;               ///< Attention: how many equal runs of columns attend apart.
  float epsilon = kUsualEpsilon;        ///< LayerNorm.
  std::string kernel{};                 ///< Call, Fold: the name of one that the machine declares.

  bool operator==(const Op&) const = default;
};

struct Graph {
  std::string name{};
  Machine machine{};
  std::vector<Op> ops{};

  const Op& operator[](ValueId id) const { return ops[index_of(id)]; }
  Op& operator[](ValueId id) { return ops[index_of(id)]; }
  bool operator==(const Graph&) const = default;
};

inline Bytes logical_bytes(const TensorType& type) { return element_count(type.shape) * element_bytes(type.element); }

/// Whether the graph makes any choice about it that is otherwise the planner's.
inline bool is_pinned(const Op& op) { return op.layout || op.grid || op.sum_order || op.stage != 0; }

/// The tensor that an `each` steps through, and otherwise the value itself.
inline ValueId whole_tensor(const Graph& graph, ValueId id) {
  return graph[id].kind == OpKind::Each ? graph[id].operands[0] : id;
}

/// The type that the operands and attributes give `op`. Where the user states the result (the shape of a reshape,
/// slice, broadcast or pad, the element type of a cast or an FP8 producer), `op.type` holds it and is checked. Throws
/// InputError with the cause.
TensorType infer_type(const Graph& graph, const Op& op);

/// Makes names that no value of a graph has.
class FreshNames {
 public:
  explicit FreshNames(const Graph& graph);

  /// `hint`, with a number if that is taken.
  std::string like(const std::string& hint);

 private:
  std::set<std::string> taken_;
};

/// Infers the type of `op` and appends it.
ValueId add_op(Graph& graph, Op op);

/// The split that a grid really gives once empty parts are dropped, and the length of its K blocks.
struct GridSplit {
  Grid grid{};
  std::int64_t k_block = 0;
};
GridSplit split_by_grid(Grid grid, const TensorType& left, const TensorType& right);

/// The keys in each block of an attention but the last: whole panels. Without a grid, all keys are one block.
std::int64_t key_block(const Graph& graph, const Op& attention);

/// What an attention multiplies its scores by.
float score_scale(const Graph& graph, const Op& attention);

/// How many contributors a matmul or sum adds up. A matmul without a recorded order is one block.
std::int64_t contributor_count(const Graph& graph, const Op& op);

/// How many operations read each value, outputs included.
std::vector<int> count_uses(const Graph& graph);

/// For each operation, the index of the innermost Repeat that it stands in, if any. An End stands in its own loop.
std::vector<std::optional<std::size_t>> enclosing_loops(const Graph& graph);

/// Removes the marked operations, which nothing that stays may read.
void remove_ops(Graph& graph, const std::vector<bool>& doomed);

/// Takes the mark off every operation that an unmarked one needs.
void spare_operands(const Graph& graph, std::vector<bool>& doomed);

/// Operations as reports count them: those that compute or move, and loops.
std::size_t count_steps(const Graph& graph);

/// The first reason why the graph has no meaning.
std::optional<Defect> find_defect(const Graph& graph);

}  // namespace tileproof
