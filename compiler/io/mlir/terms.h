// The floating-point values that a function computes, as expressions over its inputs. Equal expressions are one term.
#pragma once

#include <array>
#include <map>

#include "compiler/ir/formula.h"

namespace tileproof::mlir {

/// What the reader cannot give a meaning, or what is past a limit. The verdict is then unknown.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A term's operands have lower numbers than it.
using TermId = std::uint32_t;

/// Reasons why MLIR allows a value other bits than ours. A term has those of its operands too.
using Latitude = std::uint8_t;
constexpr Latitude kFastMath = 1;
constexpr Latitude kZeroSign = 2;      ///< `maxnumf` and `minnumf` of -0 and +0 may give either.
constexpr Latitude kAnyOrder = 4;      ///< Of a reduction.
constexpr Latitude kFoldable = 8;      ///< Arithmetic on constants, which is another real number once it is folded.
constexpr Latitude kApproximate = 16;  ///< A folded `exp` or `tanh`, or a division by a zero of either sign.
constexpr Latitude kParallel = 32;     ///< The second function reduces it in a parallel loop.
constexpr Latitude kFixedOrder = 64;   ///< Of a step that the first function takes in order. No term keeps it.

struct Term {
  enum class Kind : std::uint8_t { Input, Constant, Computed };

  Kind kind{};
  Format format{};  ///< A truth value is the F32 0 or 1.
  Scalar op{};      ///< Scalar::Parameter converts.
  /// Of an input, its source and its row-major position. Of a constant, its bits.
  std::array<std::uint32_t, 3> operands{};
  std::uint32_t flags = 0;  ///< Tells apart the same arithmetic with other latitude.
  Latitude latitude = 0;
  bool is_reduction = false;  ///< It has kAnyOrder itself, and not only from an operand.
  bool is_ordered = false;    ///< The first function computes it outside any such reduction, at least once.
  bool is_ground = false;     ///< It depends on no input.
};

/// Values that are not known: an argument, a global, or what an external function gives.
struct Source {
  std::string name{};
  Format format{};
  Shape shape{};
  auto operator<=>(const Source&) const = default;
};

std::size_t arity(Scalar op);

/// MLIR's name for the operation, without its dialect. `format` is that of the result.
std::string_view word_of(Scalar op, Format format);

/// Such as `%arg1[2, 3]`, for a row-major position.
std::string element_text(std::string_view name, const Shape& shape, std::int64_t position);

class Terms {
 public:
  const Term& operator[](TermId id) const { return terms_[id]; }
  const Source& source(std::uint32_t number) const { return *sources_[number]; }

  std::uint32_t number_of(Source source);
  TermId input(std::uint32_t source, std::int64_t position);
  TermId constant_bits(Format format, std::uint32_t bits);
  TermId constant(Format format, double value);
  double value_of(const Term& constant) const;

  /// `fast_math` is the text of the operation's flags, if it has any.
  TermId compute(Scalar op, Format format, std::array<TermId, 3> operands, Latitude latitude = 0,
                 std::string_view fast_math = {});

  /// Makes it a step of a reduction whose order is open.
  void open_order(TermId id);

  /// As in `addf(%arg0[1], 0.5)`, with what lies deep left out.
  std::string text(TermId id, int depth = 3) const;

 private:
  std::optional<TermId> identity(Scalar op, Format format, TermId a, TermId b) const;
  bool is_plain(TermId id, Scalar op) const;
  TermId intern(const Term& term);
  TermId& place_of(const Term& term);

  std::vector<Term> terms_{Term{}};  ///< The first stands for none.
  std::vector<TermId> table_ = std::vector<TermId>(256);
  std::map<Source, std::uint32_t> source_numbers_;
  std::vector<const Source*> sources_;
  std::map<std::string, std::uint32_t, std::less<>> flag_numbers_;
};

}  // namespace tileproof::mlir
