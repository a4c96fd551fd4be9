// What the writer keeps of a program: arrays, and statements that each run over a box of positions.
//
// It keeps which steps touch which elements, and not their values: both sides of a claim are MLIR, so only the shape
// of a function matters. So every program has an outline. Tiles and addresses are forgotten, an element may stand for
// several bytes of any type, and a kernel that MLIR lacks becomes a call.
#pragma once

#include "compiler/io/mlir/style.h"
#include "compiler/ir/program.h"

namespace tileproof::mlir {

/// Among the variables of an index: the trip of the outermost `repeat`.
constexpr const char* kTrip = "trip";

/// The offset, plus each stride times that coordinate of the position, plus each variable times its factor.
struct Subscript {
  std::int64_t offset = 0;
  Shape strides{};
  std::map<std::string, std::int64_t> variables{};
};

struct Access {
  std::size_t array = 0;
  std::vector<Subscript> subscripts{};
};

struct Array {
  std::string name{};
  Format format = Format::F32;
  Shape shape{};
  bool is_argument = false;
  bool is_output = false;
  bool is_local = false;                 ///< It may be declared at its first mention, even in a loop.
  std::optional<std::size_t> parent{};   ///< If it is a view of that array, which then has one axis.
  std::int64_t offset = 0;               ///< In the parent.
  std::optional<OrderKind> packed_as{};  ///< On tensors only.
};

struct Statement {
  enum class Kind {
    Compute,  ///< At each position. With no sources, it fills.
    Call,     ///< Of an external function, on whole arrays.
    Reshape,  ///< `to` becomes another name for `from`.
    Pad,      ///< This and the next two are on tensors only. The extents are the zeros in front.
    Concat,   ///< The one extent is the axis.
    Repack,   ///< `to` is packed, and unpacked again.
    Repeat,   ///< The one extent is the trips.
    End,
  };
  Kind kind = Kind::Compute;
  Shape extents{};
  Access to{};
  std::vector<Access> from{};
  std::string operation{};  ///< Of `arith`, such as `addf`, or none to copy. For a call, the function.
  std::string fold{};       ///< If set, the operation that joins each value to what `to` holds.
  int number = 0;           ///< What a fill writes.
  bool in_order = false;    ///< A position may read what another writes.
};

/// No statement reads what is uninitialised, and all of each output is written.
struct Outline {
  bool on_tensors = false;
  std::vector<Array> arrays{};
  std::vector<Statement> statements{};
};

/// Each throws InputError if the program steps outside a buffer, or is far too large.
Outline outline_of(const TileProgram& program, Style style);
Outline outline_of(const Graph& graph, Style style);

/// The operation of `arith` that a formula consists of, or none for a bare parameter. Nothing if it is more than that.
std::optional<std::string> single_operation(const Formula& formula);

/// Its fold, likewise.
std::string fold_operation(const Formula& formula);

/// The positions that a run visits.
std::int64_t work_of(const Outline& outline);

}  // namespace tileproof::mlir
