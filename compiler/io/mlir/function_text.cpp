#include "compiler/io/mlir/function_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "compiler/ir/lists.h"

namespace tileproof::mlir {
namespace {

/// Only the variable of an affine loop may stand in an affine subscript, so its name tells which it is.
constexpr std::string_view kAffineHint = "i";
constexpr std::string_view kScfHint = "k";

bool is_affine(const Subscript& subscript) {
  return std::ranges::all_of(subscript.variables, [](const auto& term) { return term.first[1] == kAffineHint[0]; });
}

std::string sum_text(const Subscript& subscript) {
  std::vector<std::string> terms;
  terms.reserve(subscript.variables.size() + 1);
  for (const auto& [name, factor] : subscript.variables)
    terms.push_back(factor == 1 ? name : fmt::format("{} * {}", name, factor));
  if (terms.empty() || subscript.offset != 0) terms.push_back(std::to_string(subscript.offset));
  return fmt::to_string(fmt::join(terms, " + "));
}

std::string list_of(const std::vector<TypedValue>& values, const std::function<std::string(const TypedValue&)>& text) {
  return fmt::to_string(fmt::join(map_each(values, text), ", "));
}

}  // namespace

std::string TypedValue::type() const {
  std::string text = format == Format::F32 ? "f32" : "f16";
  if (kind == Kind::Scalar) return text;
  if (!shape.empty()) text = fmt::format("{}x{}", fmt::join(shape, "x"), text);
  if (strides)
    text +=
        fmt::format(", strided<[{}], offset: {}>", fmt::join(*strides, ", "), offset ? std::to_string(*offset) : "?");
  return (kind == Kind::Tensor ? "tensor<" : "memref<") + text + '>';
}

std::string names_of(const std::vector<TypedValue>& values) { return list_of(values, &TypedValue::name); }
std::string types_of(const std::vector<TypedValue>& values) { return list_of(values, &TypedValue::type); }

std::string FunctionText::fresh(std::string_view hint) {
  return fmt::format("%{}{}", hint, uses_[std::string(hint)]++);
}

void FunctionText::line(const std::string& text) { body_.append(2 * depth_, ' ').append(text) += '\n'; }

TypedValue FunctionText::define(TypedValue like, const std::string& text, std::string_view hint) {
  like.name = fresh(hint);
  line(like.name + " = " + text);
  return like;
}

void FunctionText::region(const std::string& head, const std::function<void()>& body, const std::string& tail) {
  line(head + " {");
  ++depth_;
  body();
  --depth_;
  line('}' + tail);
}

std::string FunctionText::constant(const std::string& name, const std::string& text) {
  constants_[name] = text;
  return name;
}

TypedValue FunctionText::number(int value, Format format) {
  TypedValue scalar{.format = format};
  scalar.name = constant(fmt::format("%{}_{}", scalar.type(), value), fmt::format("{}.0 : {}", value, scalar.type()));
  return scalar;
}

std::string FunctionText::index(std::int64_t value) {
  return constant(fmt::format("%c{}", value), fmt::format("{} : index", value));
}

std::string FunctionText::index(const Subscript& subscript) {
  const auto defined = [&](const std::string& text) { return define({}, text).name; };
  if (subscript.variables.empty()) return index(subscript.offset);
  if (const std::string& only = subscript.variables.begin()->first; sum_text(subscript) == only) return only;
  if (applies_maps_) {
    Subscript map{subscript.offset};
    std::vector<std::string> dimensions;
    std::vector<std::string> operands;
    for (const auto& [name, factor] : subscript.variables) {
      map.variables[dimensions.emplace_back(fmt::format("d{}", operands.size()))] = factor;
      operands.push_back(name);
    }
    return defined(fmt::format("affine.apply affine_map<({}) -> ({})>({})", fmt::join(dimensions, ", "), sum_text(map),
                               fmt::join(operands, ", ")));
  }
  std::string sum = subscript.offset == 0 ? "" : index(subscript.offset);
  for (const auto& [name, factor] : subscript.variables) {
    const std::string term =
        factor == 1 ? name : defined(fmt::format("arith.muli {}, {} : index", name, index(factor)));
    sum = sum.empty() ? term : defined(fmt::format("arith.addi {}, {} : index", term, sum));
  }
  return sum;
}

void FunctionText::loop(const LoopHead& head, const std::vector<TypedValue*>& carried,
                        const std::function<void(const std::string&)>& body) {
  const bool affine = head.kind == LoopKind::AffineFor || head.kind == LoopKind::AffineParallel;
  const std::string variable = fresh(affine ? kAffineHint : kScfHint);
  const std::int64_t stop = head.first + head.trips * head.step;
  const auto bound = [&](std::int64_t value) {
    return affine || head.kind == LoopKind::ScfForall ? std::to_string(value) : index(value);
  };
  constexpr std::array kHeads{"affine.for {} = {} to {} step {}", "affine.parallel ({}) = ({}) to ({}) step ({})",
                              "scf.for {} = {} to {} step {}", "scf.parallel ({}) = ({}) to ({}) step ({})",
                              "scf.forall ({}) = ({}) to ({}) step ({})"};
  std::string text = fmt::format(fmt::runtime(kHeads.at(static_cast<std::size_t>(head.kind))), variable,
                                 bound(head.first), bound(stop + (head.is_guarded ? head.step : 0)), bound(head.step));
  const auto values = [&] { return map_each(carried, [](const TypedValue* value) { return *value; }); };
  std::vector<std::string> starts;
  std::vector<std::string> results;
  for (TypedValue* value : carried) {
    const std::string inside = fresh("x");
    starts.push_back(inside + " = " + std::exchange(value->name, inside));
    results.push_back(fresh());
  }
  if (!carried.empty()) {
    text = fmt::format("{} = {} {}({}) -> ({})", fmt::join(results, ", "), text,
                       head.kind == LoopKind::ScfForall ? "shared_outs" : "iter_args", fmt::join(starts, ", "),
                       types_of(values()));
  }
  region(text, [&] {
    if (!head.is_guarded) {
      body(variable);
    } else if (affine) {
      region(fmt::format("affine.if affine_set<(d0) : ({} - d0 >= 0)>({})", stop - 1, variable),
             [&] { body(variable); });
    } else {
      const TypedValue inside = define({}, fmt::format("arith.cmpi slt, {}, {} : index", variable, index(stop)));
      region("scf.if " + inside.name, [&] { body(variable); });
    }
    if (!carried.empty() && head.kind != LoopKind::ScfForall)
      line(fmt::format("{}.yield {} : {}", affine ? "affine" : "scf", names_of(values()), types_of(values())));
  });
  for (std::size_t each = 0; each < carried.size(); ++each) carried[each]->name = results[each];
}

/// The dialect that names it, and its text.
std::pair<std::string, std::string> FunctionText::element(const TypedValue& array, const std::vector<Subscript>& at,
                                                          bool affine) {
  const bool is_tensor = array.kind == TypedValue::Kind::Tensor;
  affine = affine && !is_tensor && std::ranges::all_of(at, is_affine);
  const auto indices = map_each(at, [&](const Subscript& each) { return affine ? sum_text(each) : index(each); });
  return {affine ? "affine" : (is_tensor ? "tensor" : "memref"),
          fmt::format("{}[{}] : {}", array.name, fmt::join(indices, ", "), array.type())};
}

TypedValue FunctionText::load(const TypedValue& array, const std::vector<Subscript>& at, bool affine) {
  const auto [dialect, text] = element(array, at, affine);
  return define({.format = array.format}, dialect + (dialect == "tensor" ? ".extract " : ".load ") + text);
}

void FunctionText::store(const TypedValue& value, TypedValue& array, const std::vector<Subscript>& at, bool affine) {
  const auto [dialect, text] = element(array, at, affine);
  if (dialect != "tensor") return line(fmt::format("{}.store {}, {}", dialect, value.name, text));
  array = define(array, fmt::format("tensor.insert {} into {}", value.name, text));
}

std::string FunctionText::finish(std::string_view title, const std::vector<TypedValue>& arguments,
                                 const std::vector<TypedValue>& results) const {
  std::string text =
      fmt::format("func.func {}({}){} {{\n", title,
                  list_of(arguments, [](const TypedValue& each) { return each.name + ": " + each.type(); }),
                  results.empty() ? "" : fmt::format(" -> ({})", types_of(results)));
  for (const auto& [name, value] : constants_) text += fmt::format("  {} = arith.constant {}\n", name, value);
  const std::string returned = results.empty() ? "" : fmt::format(" {} : {}", names_of(results), types_of(results));
  return fmt::format("{}{}  return{}\n}}\n", text, body_, returned);
}

}  // namespace tileproof::mlir
