// Runs operations. Indices, loops and addresses are concrete, and each floating-point value is a term.
//
// Operations reach their parts by `at` and `std::get`, so one that MLIR's verifier would refuse ends as Unsupported.
#pragma once

#include <set>

#include "compiler/io/mlir/memory.h"
#include "compiler/io/mlir/syntax.h"

namespace tileproof::mlir {

class Executor;

using Value = std::variant<std::monostate, Datum, View>;
using Values = std::vector<Value>;
using Meaning = void (*)(Executor&, const Operation&);
using Meanings = std::vector<std::pair<std::string_view, Meaning>>;

Meanings arith_meanings();
Meanings control_meanings();
Meanings view_meanings();
Meanings memref_meanings();
Meanings tensor_meanings();
Meanings linalg_meanings();

/// Of `linalg.generic`, and of each named operation whose generic form shows its maps. Null for any other.
Meaning meaning_by_maps(const Operation& op);

/// An `scf.if` whose condition is a term.
void branch_on_data(Executor& run, const Operation& op);

/// The functions and globals of a module, by name.
struct Symbols {
  /// Throws Unsupported if the module holds anything else, but for scripts of the transform dialect.
  explicit Symbols(const Module& whole);

  const Module& module;
  std::map<std::string, const Operation*, std::less<>> functions;
  std::map<std::string, const Operation*, std::less<>> globals;
  std::map<std::string, std::string> homes;  ///< Of each of those: what is said of the modules around it.
};

inline bool has_body(const Operation& function) { return !function.regions.empty() && !function.regions[0].empty(); }

/// Each throws Unsupported if the operation lacks it.
const Attribute& attribute(const Operation& op, std::string_view name);
inline const Shape& integers(const Operation& op, std::string_view name) { return attribute(op, name).integers; }

/// The text of a name, whether it is written `"f"`, `@f` or `@"f"`.
std::string symbol(const Operation& op, std::string_view name);

inline const Type& result_type(const Operation& op) { return *op.results.at(0).type; }

/// Those of its attributes, and of its arguments and results, that may have a meaning which the reader does not know.
/// Each is given as in `llvm.align = 8 : i64 in arg_attrs[1]`.
std::set<std::string> unread_attributes(const Operation& op);

/// Throws Unsupported if it has any, but for those that start with `but`.
void require_read_attributes(const Operation& op, std::string_view but = "", std::string_view lead = "has");

/// What one run of it counts toward the limit on work, without its regions. That is 1 unless it is very long.
std::int64_t weight_of(const Operation& op);

/// Whether the view has the sizes and layout that the type states. A dimension of size 1 takes the type's stride.
bool conform(View& view, const Type& type);

/// The results of a map whose inputs these are.
Shape apply_map(const AffineMap& map, std::span<const std::int64_t> inputs);

/// A constant of this type, from the text of its attribute.
Value constant_value(Executor& run, std::string_view text, const Type& type);

/// Comes between an assumption and the conditions on data under which it is made.
constexpr std::string_view kWhere = ", where ";

/// What each `?` in the layout of a memref from outside stands for. It is dense unless it is stretched.
struct Layouts {
  std::optional<std::string> stretched{};  ///< One of `open`, or empty for all.
  std::set<std::string> open{};            ///< Those that have been met, such as `stride 0 of %arg1`.
  bool are_read = false;                   ///< A function has taken one as a number.
};

class Executor {
 public:
  Executor(const Symbols& module_symbols, Terms& shared_terms, Layouts& shared_layouts);

  const Value& operand(const Operation& op, std::size_t at) const { return values_[op.operands.at(at).slot]; }
  Datum datum(const Operation& op, std::size_t at) const { return std::get<Datum>(operand(op, at)); }
  const View& view(const Operation& op, std::size_t at) const { return std::get<View>(operand(op, at)); }
  std::int64_t integer(const Operation& op, std::size_t at) const;

  Values operands(const Operation& op, std::size_t first = 0) const;
  Shape indices(const Operation& op, std::size_t first, std::size_t count = SIZE_MAX) const;

  /// A list in which each kDynamic stands for the operand at `next`, which moves on.
  Shape mixed(const Operation& op, Shape list, std::size_t& next) const;

  /// Throws Unsupported unless it is an integer that no input decides.
  static std::int64_t known(Datum datum);

  /// A view must be what the result's type says of it.
  void define(const Operation& op, Value value, std::size_t at = 0);
  void define_all(const Operation& op, Values values);

  /// A buffer from outside, laid out as `layouts` says.
  View allocate_outside(Type type, const Shape& sizes, std::string_view name);

  /// Notes what the function takes for granted, of its caller and its inputs.
  void assume(const std::string& what);

  /// Runs a region of one block, and returns its last operation.
  const Operation& run(const Region& region, std::span<const Value> arguments);
  Values yielded(const Region& region, std::span<const Value> arguments) { return operands(run(region, arguments)); }
  Values call(const Operation& function, std::span<const Value> arguments);

  /// Runs `work` as a reduction whose order MLIR leaves open.
  void reduce_in_parallel(const auto& work) {
    reduces_in_parallel = true;
    const Latitude outer = std::exchange(latitude, is_first ? kAnyOrder : kParallel);
    work();
    latitude = outer;
  }

  void enter(const Operation* op);

  /// The name and line of the operation that was last entered.
  std::string place() const;

  const Symbols& symbols;
  Terms& terms;
  Layouts& layouts;
  Memory memory;
  std::map<std::string, View> globals;
  std::map<const Cell*, std::function<void(std::int64_t count)>> transfers;  ///< What ends each DMA, by its tag.
  std::function<void(const Operation& call, const Operation& callee)> call_external;
  const Shape* loop_index = nullptr;                                  ///< Of the innermost structured operation.
  std::map<std::int64_t, std::weak_ptr<const Allocation>> addressed;  ///< Buffers whose address is taken, by number.
  std::set<std::string> assumptions;
  std::string path;  ///< The conditions on data under which the present operation runs.
  bool is_first = true;
  bool reduces_in_parallel = false;
  bool has_writable_tensor = false;  ///< One that was made of a memref.
  Latitude latitude = 0;             ///< Of each term that is made.

 private:
  Values values_;
  std::vector<std::pair<Meaning, std::int64_t>> meanings_;  ///< With its weight, of each operation that has run, by id.
  std::set<const Operation*> calling_;
  const Operation* running_ = nullptr;
  int depth_ = 0;
};

}  // namespace tileproof::mlir
