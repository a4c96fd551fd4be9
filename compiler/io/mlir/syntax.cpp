#include "compiler/io/mlir/syntax.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "compiler/io/mlir/cursor.h"

namespace tileproof::mlir {
namespace {

constexpr std::int64_t kMostResults = 1 << 12;

/// Of `3 : index`, `array<i64: 1, 2>`, `[[0, 1], [2]]` or `dense<[1, 2]> : tensor<2xi32>`.
Shape integers_in(std::string_view text) {
  Cursor in{text};
  if (in.accept("array<")) in.word();
  in.accept("dense<");
  Shape integers;
  while (in.peek() != '\0' && in.peek() != '>') {
    if (const auto integer = in.integer()) {
      integers.push_back(*integer);
      if (in.accept(":")) in.word();
    } else if (!in.accept("[") && !in.accept("]") && !in.accept(",") && !in.accept(":")) {
      return {};
    }
  }
  return integers;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : in_{text}, counted_(text.begin()) {}

  Module parse() && {
    try {
      // What follows `{-#` is the data of resources.
      while (in_.peek() != '\0' && !in_.accept("{-#")) module_.top.push_back(operation(0));
    } catch (const InputError& error) {
      throw InputError(fmt::format("line {} cannot be read as MLIR's generic form: {}", line(), error.what()));
    }
    return std::move(module_);
  }

 private:
  std::int64_t line() {
    line_ += std::count(counted_, in_.rest.begin(), '\n');
    counted_ = in_.rest.begin();
    return line_;
  }

  std::shared_ptr<const Type> type(std::string_view stops) {
    std::string_view text = in_.until(stops);
    text = text.substr(0, text.find(" loc("));
    if (text.empty()) throw InputError("expected a type");
    auto& known = types_[text];
    if (!known) known = std::make_shared<Type>(parse_type(text));
    return known;
  }

  Name named(std::string text) {
    const auto [entry, is_new] = slots_.try_emplace(text, module_.slots);
    module_.slots += is_new ? 1 : 0;
    return {.text = std::move(text), .slot = entry->second};
  }

  std::string value_text() {
    in_.expect("%");
    return '%' + std::string(in_.take_while([](char c) { return is_name_char(c) || c == '#'; }));
  }

  void results(Operation& op) {
    do {
      const std::string text = value_text();
      const std::int64_t count = in_.accept(":") ? in_.integer().value_or(0) : 1;
      if (count < 1 || count + std::ssize(op.results) > kMostResults) throw InputError("too many results, or none");
      for (std::int64_t at = 0; at < count; ++at)
        op.results.push_back(named(count == 1 ? text : fmt::format("{}#{}", text, at)));
    } while (in_.accept(","));
    in_.expect("=");
  }

  void attributes(Operation& op, bool are_properties) {
    in_.list("}", [&] {
      Attribute attribute{.name = std::string(in_.until(" =,}")), .is_property = are_properties};
      if (attribute.name.empty()) throw InputError("expected an attribute");
      if (in_.accept("=")) attribute.text = in_.until(",}");
      attribute.integers = integers_in(attribute.text);
      attribute.maps = parse_affine_maps(attribute.text);
      op.attributes.push_back(std::move(attribute));
    });
  }

  void types(std::vector<Name>& values) {
    std::size_t count = 0;
    const auto next = [&](std::string_view stops) {
      if (count == values.size()) throw InputError("there are more types than values");
      values[count++].type = type(stops);
    };
    if (in_.accept("(")) {
      in_.list(")", [&] { next(",)"); });
    } else {
      next(" \r\n}");
    }
    if (count < values.size()) throw InputError("there are more values than types");
  }

  Region region(int depth) {
    if (depth > kDeepestNesting) throw InputError(fmt::format("regions nest more than {} deep", kDeepestNesting));
    Region blocks;
    in_.expect("{");
    while (!in_.accept("}")) {
      if (in_.accept("//")) {
        in_.take_while([](char c) { return c != '\n'; });
      } else if (in_.accept("^")) {
        Block& block = blocks.emplace_back();
        block.label = '^' + std::string(in_.word());
        if (in_.accept("(")) {
          in_.list(")", [&] {
            block.arguments.push_back(named(value_text()));
            in_.expect(":");
            block.arguments.back().type = type(",)");
          });
        }
        in_.expect(":");
      } else {
        if (blocks.empty()) blocks.emplace_back();
        blocks.back().operations.push_back(operation(depth));
      }
    }
    return blocks;
  }

  /// The first place that a location names, which for an inlined operation is in its own function.
  void location(Operation& op) {
    const std::string_view text = in_.until(")");
    in_.expect(")");
    const std::size_t place = text.find("\":");
    op.line = place == std::string_view::npos ? 0 : Cursor{text.substr(place + 2)}.integer().value_or(0);
  }

  Operation operation(int depth) {
    const bool has_results = in_.peek() == '%';
    Operation op{.line = line(), .id = module_.operations++};
    if (has_results) results(op);
    in_.expect("\"");
    op.name = in_.take_while([](char c) { return c != '"' && c != '\n'; });
    in_.expect("\"(");
    in_.list(")", [&] { op.operands.push_back(named(value_text())); });
    if (in_.peek() == '[') op.successors = in_.until(" ");
    if (in_.accept("<{")) {
      attributes(op, true);
      in_.expect(">");
    }
    // Two functions may use the same names.
    if (op.name == "func.func") slots_ = Slots();
    if (in_.accept("(")) in_.list(")", [&] { op.regions.push_back(region(depth + 1)); });
    if (in_.accept("{")) attributes(op, false);
    in_.expect(":");
    types(op.operands);
    in_.expect("->");
    types(op.results);
    if (in_.accept("loc(")) location(op);
    return op;
  }

  using Slots = std::unordered_map<std::string, std::size_t>;

  Cursor in_;
  Module module_;
  Slots slots_;
  std::unordered_map<std::string_view, std::shared_ptr<const Type>> types_;
  std::string_view::iterator counted_;  ///< How far the lines have been counted.
  std::int64_t line_ = 1;
};

std::string joined(const auto& items, const auto& text_of) {
  std::string text;
  for (const auto& item : items) {
    if (const std::string part = text_of(item); !part.empty()) text += (text.empty() ? "" : ", ") + part;
  }
  return text;
}

/// `%0#0` and `%0#1` are defined as `%0:2`.
std::string results_text(const std::vector<Name>& results) {
  const auto stem = [](const Name& name) { return name.text.substr(0, name.text.find('#')); };
  std::string text;
  for (auto first = results.begin(); first != results.end();) {
    const auto end = std::find_if(first + 1, results.end(), [&](const Name& next) {
      return stem(next) != stem(*first) || next.text == stem(next) || next.text.ends_with("#0");
    });
    text += (text.empty() ? "" : ", ") + stem(*first) + (end - first > 1 ? fmt::format(":{}", end - first) : "");
    first = end;
  }
  return text;
}

void print(std::string& out, const Operation& op, std::size_t indent) {
  const auto attributes = [&](bool are_properties) {
    return joined(op.attributes, [&](const Attribute& attribute) {
      if (attribute.is_property != are_properties) return std::string();
      return attribute.text.empty() ? attribute.name : attribute.name + " = " + attribute.text;
    });
  };
  const auto type_text = [](const Name& name) { return name.type->text; };
  const std::string margin(indent, ' ');
  out += margin + (op.results.empty() ? "" : results_text(op.results) + " = ");
  out += fmt::format("\"{}\"({}){}", op.name, joined(op.operands, [](const Name& name) { return name.text; }),
                     op.successors);
  if (const std::string text = attributes(true); !text.empty()) out += " <{" + text + "}>";
  for (const Region& region : op.regions) {
    out += &region == op.regions.data() ? " ({\n" : ", {\n";
    for (const Block& block : region) {
      const std::string arguments =
          joined(block.arguments, [](const Name& name) { return name.text + ": " + name.type->text; });
      if (!block.label.empty()) out += margin + block.label + (arguments.empty() ? ":\n" : '(' + arguments + "):\n");
      for (const Operation& inner : block.operations) print(out, inner, indent + 2);
    }
    out += margin + (&region == &op.regions.back() ? "})" : "}");
  }
  if (const std::string text = attributes(false); !text.empty()) out += " {" + text + '}';
  out += fmt::format(" : ({}) -> ({})\n", joined(op.operands, type_text), joined(op.results, type_text));
}

}  // namespace

const Attribute* Operation::find(std::string_view attribute) const {
  const auto found = std::ranges::find(attributes, attribute, &Attribute::name);
  if (found == attributes.end()) return nullptr;
  // Properties come first. Beside them, an attribute of no dialect is a mere note, whatever it is called.
  const bool is_note = attributes[0].is_property && !found->is_property && found->name.find('.') == std::string::npos;
  return is_note ? nullptr : &*found;
}

Module parse_module(std::string_view text) {
  if (text.size() > kMostTextBytes)
    throw InputError(fmt::format("its generic form has {} bytes, and the limit is {}", text.size(), kMostTextBytes));
  return Parser(text).parse();
}

std::string to_text(const Module& module) {
  std::string text;
  for (const Operation& op : module.top) print(text, op, 0);
  return text;
}

}  // namespace tileproof::mlir
