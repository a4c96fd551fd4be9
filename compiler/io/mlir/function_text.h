// The text of one function in MLIR's ordinary syntax, as it is written line by line.
#pragma once

#include <functional>

#include "compiler/io/mlir/outline.h"

namespace tileproof::mlir {

struct TypedValue {
  enum class Kind { Scalar, Tensor, Memref };
  std::string name{};
  Kind kind = Kind::Scalar;
  Format format = Format::F32;
  Shape shape{};
  std::optional<Shape> strides{};          ///< Of a subview, like the offset.
  std::optional<std::int64_t> offset = 0;  ///< Nothing if it depends on a loop.

  std::string type() const;
};

/// With commas between them.
std::string names_of(const std::vector<TypedValue>& values);
std::string types_of(const std::vector<TypedValue>& values);

enum class LoopKind { AffineFor, AffineParallel, ScfFor, ScfParallel, ScfForall };

struct LoopHead {
  LoopKind kind{};
  std::int64_t trips = 0;
  std::int64_t first = 0;
  std::int64_t step = 1;
  bool is_guarded = false;  ///< It takes one more trip, which an `if` skips. Only for a loop that carries nothing.
};

class FunctionText {
 public:
  explicit FunctionText(bool applies_maps) : applies_maps_(applies_maps) {}

  /// A name that nothing else in the function has.
  std::string fresh(std::string_view hint = "");

  void line(const std::string& text);

  /// `%name = text`, as a value of the same type as `like`.
  TypedValue define(TypedValue like, const std::string& text, std::string_view hint = "");

  /// Writes the head and an opening brace, what `body` writes, and the closing brace with `tail` after it.
  void region(const std::string& head, const std::function<void()>& body, const std::string& tail = "");

  /// Constants stand at the top, once each.
  TypedValue number(int value, Format format);
  std::string index(std::int64_t value);

  /// The value of a subscript that has no strides left.
  std::string index(const Subscript& subscript);

  /// `body` is given the name of the loop's variable. It starts with each carried value as the loop has it, and leaves
  /// there what the next trip gets. Afterwards they are the loop's results.
  void loop(const LoopHead& head, const std::vector<TypedValue*>& carried,
            const std::function<void(const std::string&)>& body);

  /// With the affine operations where the subscripts allow it and `affine` asks. A store to a tensor renames it.
  TypedValue load(const TypedValue& array, const std::vector<Subscript>& at, bool affine);
  void store(const TypedValue& value, TypedValue& array, const std::vector<Subscript>& at, bool affine);

  /// `title` is such as `private @g`.
  std::string finish(std::string_view title, const std::vector<TypedValue>& arguments,
                     const std::vector<TypedValue>& results) const;

 private:
  std::string constant(const std::string& name, const std::string& text);
  std::pair<std::string, std::string> element(const TypedValue& array, const std::vector<Subscript>& at, bool affine);

  bool applies_maps_;
  std::map<std::string, int> uses_;  ///< Of each hint.
  std::map<std::string, std::string> constants_;
  std::string body_;
  std::size_t depth_ = 1;
};

}  // namespace tileproof::mlir
