#include "compiler/io/mlir/signature.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/io/mlir/cursor.h"

namespace tileproof::mlir {
namespace {

using Kind = Type::Kind;

constexpr std::size_t kMostArguments = 1000;

/// A tensor may become a memref, and a `?` a number or the reverse.
bool are_alike(const Type& before, const Type& after) {
  const auto agree = [](std::int64_t a, std::int64_t b) { return a == b || a == kDynamic || b == kDynamic; };
  const bool has_its_kind = after.kind == before.kind || (before.kind == Kind::Tensor && after.kind == Kind::Memref);
  return has_its_kind && before.format == after.format && before.bits == after.bits &&
         std::ranges::equal(before.shape, after.shape, agree);
}

}  // namespace

Signature signature_of(const Operation& function) {
  Signature signature;
  Cursor in{attribute(function, "function_type").text};
  in.expect("(");
  in.list(")", [&] { signature.arguments.push_back(parse_type(in.until(",)"))); });
  in.expect("->");
  if (in.accept("(")) {
    in.list(")", [&] { signature.results.push_back(parse_type(in.until(",)"))); });
  } else {
    signature.results.push_back(parse_type(in.until("")));
  }
  if (std::max(signature.arguments.size(), signature.results.size()) > kMostArguments)
    throw Unsupported(fmt::format("has more than {} arguments or results", kMostArguments));
  return signature;
}

bool argument_says(const Operation& function, std::size_t argument, std::string_view text) {
  const Attribute* all = function.find("arg_attrs");
  if (all == nullptr) return false;
  Cursor in{all->text};
  in.accept("[");
  for (; argument > 0 && in.peek() != '\0'; --argument, in.accept(",")) in.until(",");
  bool says = false;
  if (in.accept("{")) in.list("}", [&] { says = in.until(",}") == text || says; });
  return says;
}

bool is_read_only(const Operation& function, std::size_t argument) {
  return argument_says(function, argument, "bufferization.writable = false");
}

void require_alike(const Type& before, const Type& after, const std::string& name) {
  if (after.kind == Kind::Other) throw Unsupported(fmt::format("has the type {}, which is not read", after.text));
  if (!are_alike(before, after))
    throw InterfaceChange(fmt::format("{} has the type {} before and {} after", name, before.text, after.text));
  if (before.kind == Kind::Memref && before.space != after.space)
    throw Unsupported(fmt::format("gives {} another memory space, in {}", name, after.text));
}

void require_layout(Value value, const Type& type, const std::string& name) {
  if (!conform(std::get<View>(value), type))
    throw Unsupported(fmt::format("gives {} another layout, which need not be that of {}", name, type.text));
}

void require_same_callee(const Signature& before, const Signature& after) {
  const auto fits = [](const Type& a, const Type& b) {
    return are_alike(a, b) && (a.kind != Kind::Memref || a.text == b.text);
  };
  if (!std::ranges::equal(before.arguments, after.arguments, fits) ||
      !std::ranges::equal(before.results, after.results, fits))
    throw Unsupported("calls an external function that has another type than before");
}

void require_same_attributes(const Operation& before, const Operation& after) {
  require_read_attributes(before, "bufferization.access = ", "calls a function with");
  // With it, the call is of a function of another name.
  const auto is_wrapped = [](const Operation& callee) { return callee.find("llvm.emit_c_interface") != nullptr; };
  if (!std::ranges::includes(unread_attributes(before), unread_attributes(after)) ||
      is_wrapped(before) != is_wrapped(after))
    throw Unsupported(fmt::format("declares @{} with other attributes than before", symbol(after, "sym_name")));
}

}  // namespace tileproof::mlir
