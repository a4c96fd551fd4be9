#include "props/generators/edits/mlir_edits.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <ranges>
#include <set>
#include <tuple>

#include "compiler/io/mlir/syntax.h"
#include "compiler/ir/attempt.h"

namespace tileproof {
namespace {

using mlir::Module;
using mlir::Name;
using mlir::Operation;
using Operations = std::vector<Operation>;

/// Where an operation stands.
struct Site {
  Operations* block = nullptr;
  std::size_t index = 0;
  Operation* function = nullptr;
  std::vector<Name> visible{};  ///< The values that it could use, the latest last.

  Operation& operation() const { return (*block)[index]; }
  void erase() const { block->erase(block->begin() + static_cast<std::ptrdiff_t>(index)); }
};

void for_each_block(Operations& block, const std::function<void(Operations&)>& visit) {
  visit(block);
  for (Operation& operation : block) {
    for (mlir::Region& region : operation.regions) {
      for (mlir::Block& inner : region) for_each_block(inner.operations, visit);
    }
  }
}

void for_each_operation(Module& module, const std::function<void(Operation&)>& visit) {
  for_each_block(module.top, [&](Operations& block) { std::ranges::for_each(block, visit); });
}

bool find_site(Operations& block, std::size_t id, Site& site) {
  for (std::size_t index = 0; index < block.size(); ++index) {
    Operation& operation = block[index];
    site.block = &block;
    site.index = index;
    if (operation.name == "func.func") site.function = &operation;
    if (operation.id == id) return true;
    const std::size_t outside = site.visible.size();
    for (mlir::Region& region : operation.regions) {
      for (mlir::Block& inner : region) {
        site.visible.insert(site.visible.end(), inner.arguments.begin(), inner.arguments.end());
        if (find_site(inner.operations, id, site)) return true;
        site.visible.resize(outside);
      }
    }
    site.visible.insert(site.visible.end(), operation.results.begin(), operation.results.end());
  }
  return false;
}

void replace_uses(Module& module, const Name& old, const Name& by) {
  for_each_operation(module, [&, slot = old.slot](Operation& operation) {
    std::ranges::replace_if(operation.operands, [&](const Name& use) { return use.slot == slot; }, by);
  });
}

/// With all that use them, and so on. A function returns fewer values.
void erase_users(Module& module, const std::vector<Name>& values) {
  const auto is_gone = [&](const Name& use) { return std::ranges::count(values, use.slot, &Name::slot) > 0; };
  std::vector<Name> more;
  for_each_block(module.top, [&](Operations& block) {
    if (!block.empty() && block.back().name == "func.return") std::erase_if(block.back().operands, is_gone);
    std::erase_if(block, [&](const Operation& operation) {
      const bool uses = std::ranges::any_of(operation.operands, is_gone);
      if (uses) more.insert(more.end(), operation.results.begin(), operation.results.end());
      return uses;
    });
  });
  if (!more.empty()) erase_users(module, more);
}

mlir::Block* body_of(Operation* operation) {
  const bool has_one = operation != nullptr && !operation->regions.empty() && operation->regions[0].size() == 1;
  return has_one && !operation->regions[0][0].operations.empty() ? operation->regions[0].data() : nullptr;
}

/// Gives each public function the type of the arguments that it uses and of what it returns.
void mend_functions(Module& module) {
  const auto types = [](const std::vector<Name>& values) {
    std::string list;
    for (const Name& value : values) list += (list.empty() ? "" : ", ") + value.type->text;
    return list;
  };
  std::set<std::size_t> used;
  for_each_operation(module, [&](const Operation& operation) {
    for (const Name& operand : operation.operands) used.insert(operand.slot);
  });
  for_each_operation(module, [&](Operation& operation) {
    mlir::Block* body = operation.name == "func.func" ? body_of(&operation) : nullptr;
    const auto type = std::ranges::find(operation.attributes, "function_type", &mlir::Attribute::name);
    if (body == nullptr || type == operation.attributes.end() || operation.find("sym_visibility") != nullptr) return;
    // That list has an entry for each argument.
    if (operation.find("arg_attrs") == nullptr)
      std::erase_if(body->arguments, [&](const Name& argument) { return !used.contains(argument.slot); });
    type->text = fmt::format("({}) -> ({})", types(body->arguments), types(body->operations.back().operands));
    body->label = body->arguments.empty() ? "" : "^bb0";
  });
}

Name fresh_name(const Module& module, std::shared_ptr<const mlir::Type> type) {
  const std::string text = to_text(module);
  for (std::size_t number = module.slots;; ++number) {
    if (std::string name = fmt::format("%{}", number); text.find(name) == std::string::npos)
      return {std::move(name), std::move(type), module.slots};
  }
}

/// Each of these edits has a few variants, by `choice`.
using SiteEdit = void (*)(Module& module, Site& site, std::size_t choice);

void erase(Module& module, Site& site, std::size_t /*choice*/) {
  const std::vector<Name> results = site.operation().results;
  site.erase();
  erase_users(module, results);
}

/// Other values of their types stand in for its results: its operands, or else the latest.
void bypass(Module& module, Site& site, std::size_t choice) {
  const Operation operation = site.operation();
  std::vector<Name> others = operation.operands;
  others.insert(others.end(), site.visible.rbegin(), site.visible.rend());
  for (const Name& result : operation.results) {
    std::vector<Name> alike;
    for (const Name& other : others) {
      if (other.type->text == result.type->text && std::ranges::count(alike, other.slot, &Name::slot) == 0)
        alike.push_back(other);
    }
    if (choice >= alike.size()) return;
    replace_uses(module, result, alike[choice]);
  }
  if (!operation.results.empty()) site.erase();
}

/// Its users take one of its operands, whatever the type. That suits a return, a load and a store.
void skip(Module& module, Site& site, std::size_t choice) {
  const Operation& operation = site.operation();
  if (operation.results.size() != 1 || choice >= operation.operands.size()) return;
  replace_uses(module, operation.results[0], operation.operands[choice]);
  site.erase();
}

void make_argument(Module& module, Site& site, std::size_t /*choice*/) {
  const std::vector<Name> results = site.operation().results;
  mlir::Block* body = body_of(site.function);
  if (body == nullptr || results.size() != 1 || !results[0].type->format || results[0].type->strides) return;
  body->arguments.push_back(fresh_name(module, results[0].type));
  replace_uses(module, results[0], body->arguments.back());
  site.erase();
}

/// Its body runs once in its place, with `choice` for each index, and the last operands for the other arguments.
void unwrap(Module& module, Site& site, std::size_t choice) {
  Operation operation = site.operation();
  const mlir::Block* body = body_of(&operation);
  if (body == nullptr || site.function == nullptr || site.function->id == operation.id ||
      body->operations.back().operands.size() != operation.results.size())
    return;
  const Name index = fresh_name(module, std::make_shared<mlir::Type>(mlir::parse_type("index")));
  Operations inside(body->operations.begin(), body->operations.end() - 1);
  if (!body->arguments.empty())
    inside.insert(inside.begin(),
                  {"arith.constant", {index}, {}, "", {{"value", fmt::format("{} : index", choice), true}}});
  site.erase();
  site.block->insert(site.block->begin() + static_cast<std::ptrdiff_t>(site.index), inside.begin(), inside.end());
  for (std::size_t result = 0; result < operation.results.size(); ++result)
    replace_uses(module, operation.results[result], body->operations.back().operands[result]);
  for (const Name& argument : std::views::reverse(body->arguments)) {
    const bool is_carried = argument.type->text != "index" && !operation.operands.empty();
    replace_uses(module, argument, is_carried ? operation.operands.back() : index);
    if (is_carried) operation.operands.pop_back();
  }
}

void drop_result(Module& /*module*/, Site& site, std::size_t choice) {
  std::vector<Name>& operands = site.operation().operands;
  if (site.operation().name == "func.return" && choice < operands.size())
    operands.erase(operands.begin() + static_cast<std::ptrdiff_t>(choice));
}

/// A whole number in the text that is an extent, a bound or an offset, for all that one can tell.
struct Number {
  std::size_t begin = 0;
  std::size_t length = 0;
  std::int64_t value = 0;
  std::string_view type{};  ///< The rest of its word, from the `<` on, if it is in the shape of a type.
};

std::vector<Number> numbers_in(std::string_view text) {
  std::vector<Number> numbers;
  const auto is_digit = [&](std::size_t at) { return at < text.size() && text[at] >= '0' && text[at] <= '9'; };
  for (std::size_t at = 2; at < text.size(); ++at) {
    if (text.substr(at).starts_with("SegmentSizes")) at = std::min(text.find('>', at), text.size() - 1);
    const bool starts_word = std::string_view(" <[(-").find(text[at - 1]) != std::string_view::npos;
    const bool follows_extent = text[at - 1] == 'x' && is_digit(at - 2);
    if (!is_digit(at) || (!starts_word && !follows_extent)) continue;
    Number number{at};
    const auto [end, error] = std::from_chars(&text[at], text.end(), number.value);
    number.length = static_cast<std::size_t>(end - &text[at]);
    if (error != std::errc{} || end == text.end() || *end == '.' || number.value > kMaxElements) continue;
    if (const std::size_t open = text.rfind('<', at); *end == 'x' && open != std::string_view::npos)
      number.type = text.substr(open, text.find_first_of(",>", at) - open);
    numbers.push_back(number);
  }
  return numbers;
}

/// Every edit lowers it, so shrinking ends.
auto size_of(const std::string& text) {
  std::int64_t sum = 0;
  for (const Number& number : numbers_in(text)) sum += number.value;
  return std::tuple(std::ranges::count(text, '"'), std::ranges::count(text, '%'), sum);
}

/// The loops that plainly never run, and the slices that are empty or have a stride of 0. Passes have faults of their
/// own with those, to which shrinking must not slip.
std::int64_t count_degenerate(const std::string& text) {
  const auto bound = [](const mlir::Attribute* map) {
    const bool is_number =
        map != nullptr && map->maps.size() == 1 && map->maps[0].inputs == 0 && map->maps[0].results.size() == 1;
    return is_number ? mlir::evaluate(map->maps[0].results[0], {}) : std::nullopt;
  };
  std::int64_t count = 0;
  Module module = mlir::parse_module(text);
  for_each_operation(module, [&](const Operation& operation) {
    const auto lower = bound(operation.find("lowerBoundMap"));
    const auto upper = bound(operation.find("upperBoundMap"));
    if (lower && upper && *lower >= *upper) ++count;
    for (const char* name : {"static_sizes", "static_strides", "staticUpperBound"}) {
      if (const mlir::Attribute* list = operation.find(name)) count += std::ranges::count(list->integers, 0);
    }
  });
  return count;
}

/// Lowers all numbers of one value; then one extent of a type, wherever that type stands; then one number.
void add_number_edits(std::vector<MlirEdit>& edits, const std::shared_ptr<const std::string>& text) {
  const std::vector<Number> numbers = numbers_in(*text);
  const std::int64_t degenerate = count_degenerate(*text);
  const auto place_in_type = [&](const Number& number) { return number.begin - (number.type.data() - text->data()); };
  std::map<std::tuple<int, std::string_view, std::int64_t>, std::vector<Number>> groups;
  for (const Number& number : numbers) {
    groups[{0, "", -number.value}].push_back(number);
    const bool is_extent = !number.type.empty();
    groups[{is_extent ? 1 : 2, number.type, is_extent ? place_in_type(number) : number.begin}].push_back(number);
  }
  for (const auto& [key, group] : groups) {
    const std::int64_t old = group[0].value;
    const std::int64_t least = std::get<0>(key) == 2 ? 0 : 1;
    for (const std::int64_t value : std::set<std::int64_t>{least, 1, 2, old / 2, old - 1}) {
      if (value < least || value >= old) continue;
      edits.emplace_back([text, members = group, value, degenerate]() -> std::optional<std::string> {
        std::string edited = *text;
        for (const Number& number : std::views::reverse(members))
          edited.replace(number.begin, number.length, std::to_string(value));
        const auto count = unless_refused([&] { return count_degenerate(edited); });
        return count && *count <= degenerate ? std::optional(edited) : std::nullopt;
      });
    }
  }
}

}  // namespace

std::vector<MlirEdit> mlir_edits(const std::string& generic) {
  constexpr std::array<std::pair<SiteEdit, std::size_t>, 6> kEdits{
      {{erase, 1}, {drop_result, 3}, {unwrap, 3}, {bypass, 3}, {skip, 2}, {make_argument, 1}}};
  const auto module =
      unless_refused([&] { return std::make_shared<const Module>(mlir::parse_module(generic)); }).value_or(nullptr);
  if (!module) return {};
  const auto text = std::make_shared<const std::string>(to_text(*module));
  const auto size = size_of(*text);
  std::vector<MlirEdit> edits;
  for (const auto& [edit, choices] : kEdits) {
    // From the end, so that each operation loses its users first.
    for (std::size_t id = module->operations; id-- > 0;) {
      for (std::size_t choice = 0; choice < choices; ++choice) {
        edits.emplace_back([=, change = edit]() -> std::optional<std::string> {
          Module edited = *module;
          Site site;
          if (!find_site(edited.top, id, site) || site.block == &edited.top) return std::nullopt;
          change(edited, site, choice);
          mend_functions(edited);
          std::string smaller = to_text(edited);
          return size_of(smaller) < size ? std::optional(std::move(smaller)) : std::nullopt;
        });
      }
    }
  }
  add_number_edits(edits, text);
  return edits;
}

}  // namespace tileproof
