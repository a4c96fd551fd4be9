// Arithmetic on constants, in their own types.
#pragma once

#include "compiler/io/onnx/builder.h"

namespace tileproof::onnx {

/// Whether `op` names an ONNX operator that `fold_unary`, or `fold_binary`, knows.
bool is_unary(std::string_view op);
bool is_binary(std::string_view op);

Value fold_unary(Builder& builder, std::string_view op, const Value& a);

/// With broadcasting. `Fmod` is Mod with the sign of the dividend.
Value fold_binary(Builder& builder, std::string_view op, const Value& a, const Value& b);

Value fold_cast(Builder& builder, const Value& a, DataType type);

/// `op` is Sum, Mean, Prod, Min or Max. The axes stay, with one element each.
Value fold_reduction(Builder& builder, std::string_view op, const Value& a, const Shape& axes);

}  // namespace tileproof::onnx
