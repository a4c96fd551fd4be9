#include "compiler/io/mlir/executor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "compiler/io/mlir/cursor.h"

namespace tileproof::mlir {
namespace {

constexpr std::size_t kMostSymbols = 1000;

/// To note an assumption counts as so many operations.
constexpr std::int64_t kAssumptionWork = 32;

/// It is odd, so that an address with it is aligned in another way than without.
constexpr std::int64_t kStretchedOffset = 61;

/// The properties that some meaning reads, or that change none.
bool is_known_property(std::string_view name) {
  constexpr std::string_view kKnown =
      " alignment arg_attrs binary_fn callee cases cast condition constant dilations dim dimensions disjoint doc"
      " dst_map fastmath fun function_type indexing_maps initial_value inner_dims_pos isDataCache isWrite"
      " iterator_types kind localityHint lowerBoundMap lowerBoundsGroups lowerBoundsMap map mapping memory_space name"
      " no_inline nofold nontemporal operandSegmentSizes outer_dims_perm overflowFlags permutation predicate read_only"
      " reassociation reductions res_attrs restrict src_map staticLowerBound staticStep staticUpperBound static_basis"
      " static_high static_inner_tiles static_low static_offsets static_output_shape static_sizes static_strides step"
      " steps strides sym_name sym_visibility tag_map type upperBoundMap upperBoundsGroups upperBoundsMap value"
      " writable ";
  return kKnown.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

void require_known_types(const std::vector<Name>& names) {
  for (const Name& name : names) {
    if (name.type->kind == Type::Kind::Other)
      throw Unsupported("has the type " + name.type->text + ", which is not read");
  }
}

Meaning meaning_of(const Operation& op) {
  static const auto all = [] {
    std::unordered_map<std::string_view, Meaning> table;
    for (const Meanings& part : {arith_meanings(), control_meanings(), view_meanings(), memref_meanings(),
                                 tensor_meanings(), linalg_meanings()})
      table.insert(part.begin(), part.end());
    return table;
  }();
  const auto found = all.find(op.name);
  const Meaning meaning = found != all.end() ? found->second : meaning_by_maps(op);
  if (meaning == nullptr || !op.successors.empty()) throw Unsupported("is an operation that is not read");
  require_known_types(op.operands);
  require_known_types(op.results);
  require_read_attributes(op);
  return meaning;
}

void gather(const std::vector<Operation>& operations, const std::string& home, Symbols& symbols) {
  for (const Operation& op : operations) {
    if (op.name == "builtin.module") {
      std::string inner = fmt::format("{}/{}", home, fmt::join(unread_attributes(op), ", "));
      for (const Attribute& each : op.attributes) {
        if (each.text.starts_with("#dlti.") && each.text.find("index") != std::string::npos)
          throw Unsupported(fmt::format("a module's {} gives index a size, which is not read", each.name));
        // Nothing refers to the outermost by its name.
        if (!home.empty() && each.name.starts_with("sym_")) inner += each.text;
      }
      for (const Region& region : op.regions) {
        // A digest, since a long attribute would otherwise be copied for each symbol.
        for (const Block& block : region)
          gather(block.operations, std::to_string(std::hash<std::string>{}(inner)), symbols);
      }
    } else if (op.name == "func.func" || op.name == "memref.global") {
      const std::string name = symbol(op, "sym_name");
      if (!(op.name == "func.func" ? symbols.functions : symbols.globals).emplace(name, &op).second)
        throw Unsupported(fmt::format("@{} is defined again at line {}", name, op.line));
      if (op.name != "func.func") require_read_attributes(op, "", '@' + name + " has");
      symbols.homes[name] = home;
    } else if (!op.name.starts_with("transform.")) {
      throw Unsupported(fmt::format("{} at line {} is an operation that is not read", op.name, op.line));
    }
  }
}

}  // namespace

Symbols::Symbols(const Module& whole) : module(whole) {
  gather(whole.top, "", *this);
  if (std::max(functions.size(), globals.size()) > kMostSymbols)
    throw Unsupported(fmt::format("a module has more than {} functions or globals", kMostSymbols));
}

bool conform(View& view, const Type& type) {
  const auto agrees = [](std::int64_t said, std::int64_t actual) { return said == kDynamic || said == actual; };
  if (!std::ranges::equal(type.shape, view.sizes, agrees)) return false;
  if (count_of(view.sizes) == 0 || type.kind != Type::Kind::Memref) return true;
  std::int64_t dense = 1;
  for (std::size_t axis = view.sizes.size(); axis-- > 0; dense *= view.sizes[axis]) {
    const std::int64_t said = type.strides ? (*type.strides)[axis] : dense;
    if (view.sizes[axis] == 1 && said != kDynamic) view.strides[axis] = said;
    if (!agrees(said, view.strides[axis])) return false;
  }
  return agrees(type.offset, view.offset);
}

const Attribute& attribute(const Operation& op, std::string_view name) {
  const Attribute* found = op.find(name);
  if (found == nullptr) throw Unsupported(fmt::format("lacks the attribute {}", name));
  return *found;
}

std::string symbol(const Operation& op, std::string_view name) {
  std::string text = attribute(op, name).text;
  if (text.starts_with('@')) text.erase(0, 1);
  return text.starts_with('"') ? text.substr(1, text.size() - 2) : text;
}

std::set<std::string> unread_attributes(const Operation& op) {
  constexpr std::array kHarmless{"bufferization.buffer_layout",
                                 "bufferization.manual_deallocation",
                                 "bufferization.writable",
                                 "linalg.memoized_indexing_maps",
                                 "llvm.emit_c_interface",
                                 "llvm.linkage = #llvm.linkage<external>",
                                 "transform."};
  std::set<std::string> found;
  const auto note = [&](std::string_view text, const std::string& place) {
    if (std::ranges::none_of(kHarmless, [&](const char* start) { return text.starts_with(start); }))
      found.insert(std::string(text) + place);
  };
  // These are lowered with all their attributes, and LLVM's operation takes one such as `fastmathFlags` for its own.
  const bool hands_on = op.name.starts_with("arith.") || op.name.starts_with("math.") || op.name.starts_with("func.");
  for (const Attribute& each : op.attributes) {
    const bool counts =
        each.is_property || each.name.find('.') != std::string::npos || (hands_on && each.name[0] != '_');
    if (counts && !is_known_property(each.name))
      note(each.text.empty() ? each.name : each.name + " = " + each.text, "");
    if (each.name != "arg_attrs" && each.name != "res_attrs") continue;
    Cursor in{each.text};
    in.accept("[");
    for (int at = 0; in.accept("{"); ++at, in.accept(","))
      in.list("}", [&] { note(in.until(",}"), fmt::format(" in {}[{}]", each.name, at)); });
  }
  return found;
}

void require_read_attributes(const Operation& op, std::string_view but, std::string_view lead) {
  for (const std::string& each : unread_attributes(op)) {
    if (but.empty() || !each.starts_with(but))
      throw Unsupported(fmt::format("{} the attribute {}, which is not read", lead, each));
  }
}

std::int64_t weight_of(const Operation& op) {
  std::int64_t parts = std::ssize(op.operands) + std::ssize(op.results);
  for (const Attribute& each : op.attributes) parts += 1 + std::ssize(each.text) / 16;
  return 1 + parts / 32;
}

Shape apply_map(const AffineMap& map, std::span<const std::int64_t> inputs) {
  if (inputs.size() != map.inputs) throw Unsupported("has a map of other operands");
  Shape results;
  results.reserve(map.results.size());
  for (const AffineExpression& expression : map.results) {
    const auto value = evaluate(expression, inputs);
    if (!value) throw Unsupported("overflows an index, or divides by a number that is not positive");
    results.push_back(*value);
  }
  return results;
}

Executor::Executor(const Symbols& module_symbols, Terms& shared_terms, Layouts& shared_layouts)
    : symbols(module_symbols),
      terms(shared_terms),
      layouts(shared_layouts),
      values_(symbols.module.slots),
      meanings_(symbols.module.operations) {}

std::int64_t Executor::integer(const Operation& op, std::size_t at) const {
  const Datum number = datum(op, at);
  const bool finds_elements =
      number.kind == Datum::Kind::Layout &&
      (op.name == "affine.apply" || (op.name == "memref.reinterpret_cast" && view(op, 0).buffer->has_open_layout));
  return finds_elements ? number.bits : known(number);
}

Values Executor::operands(const Operation& op, std::size_t first) const {
  Values values;
  for (std::size_t at = first; at < op.operands.size(); ++at) values.push_back(operand(op, at));
  return values;
}

Shape Executor::indices(const Operation& op, std::size_t first, std::size_t count) const {
  Shape values;
  for (std::size_t at = first; at < op.operands.size() && values.size() < count; ++at)
    values.push_back(integer(op, at));
  return values;
}

Shape Executor::mixed(const Operation& op, Shape list, std::size_t& next) const {
  for (std::int64_t& entry : list) entry = entry == kDynamic ? integer(op, next++) : entry;
  return list;
}

std::int64_t Executor::known(Datum datum) {
  if (datum.kind == Datum::Kind::Layout) throw Unsupported("takes an integer that depends on a ? of a layout");
  if (datum.kind != Datum::Kind::Integer) throw Unsupported("takes a condition or an integer that depends on data");
  return datum.bits;
}

void Executor::define(const Operation& op, Value value, std::size_t at) {
  const Name& result = op.results.at(at);
  if (auto* view = std::get_if<View>(&value); view != nullptr && !conform(*view, *result.type)) {
    const std::string message =
        fmt::format("gives the type {} to sizes [{}], strides [{}] and offset {}", result.type->text,
                    fmt::join(view->sizes, ", "), fmt::join(view->strides, ", "), view->offset);
    // A cast is a promise. Elsewhere MLIR has inferred the type, and the mistake may be ours.
    if (op.name.ends_with(".cast")) throw Fault(Fault::Kind::Operands, message);
    throw Unsupported(message);
  }
  if (auto* scalar = std::get_if<Datum>(&value); scalar != nullptr && scalar->kind == Datum::Kind::Junk)
    *scalar = used_junk(scalar->bits);
  values_[result.slot] = std::move(value);
}

void Executor::define_all(const Operation& op, Values values) {
  for (std::size_t at = 0; at < op.results.size(); ++at) define(op, std::move(values.at(at)), at);
}

View Executor::allocate_outside(Type type, const Shape& sizes, std::string_view name) {
  if (!type.strides) return memory.allocate(type, sizes);
  bool is_open = false;
  const auto is_stretched = [&](const std::string& part) {
    is_open = true;
    const std::string& whole = *layouts.open.insert(fmt::format("{} of {}", part, name)).first;
    return layouts.stretched && (layouts.stretched->empty() || layouts.stretched == whole);
  };
  if (type.offset == kDynamic && is_stretched("the offset")) type.offset = kStretchedOffset;
  // A stretched stride steps over all stated axes, even outer ones, and over those inside it.
  Shape& strides = *type.strides;
  std::int64_t extent = 1;
  const auto cover = [&](std::size_t axis) {
    extent = multiply_add(std::max<std::int64_t>(sizes.at(axis) - 1, 0), strides[axis], extent);
  };
  Shape gaps(strides.size());
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] != kDynamic) cover(axis);
    if (strides[axis] == kDynamic && is_stretched(fmt::format("stride {}", axis))) gaps[axis] = 1;
  }
  for (std::size_t axis = strides.size(); std::ranges::count(gaps, 1) > 0 && axis-- > 0;) {
    if (strides[axis] != kDynamic) continue;
    strides[axis] = multiply_add(1, extent, gaps[axis]);
    cover(axis);
  }
  View view = memory.allocate(type, sizes);
  view.buffer->has_open_layout = is_open;
  return view;
}

void Executor::assume(const std::string& what) {
  memory.spend(kAssumptionWork + std::ssize(path) / 16);
  assumptions.insert(what + path);
}

void Executor::enter(const Operation* op) {
  running_ = op;
  memory.line = op->line;
}

const Operation& Executor::run(const Region& region, std::span<const Value> arguments) {
  const Block& block = region.at(0);
  if (block.arguments.size() != arguments.size()) throw Unsupported("has a region of other arguments");
  if (++depth_ > 2 * kDeepestNesting) throw Unsupported("nests calls and regions too deeply");
  for (std::size_t at = 0; at < arguments.size(); ++at) values_[block.arguments[at].slot] = arguments[at];
  const Operation* outer = running_;
  for (const Operation& op : block.operations) {
    enter(&op);
    auto& [meaning, weight] = meanings_[op.id];
    if (meaning == nullptr) meanings_[op.id] = {meaning_of(op), weight_of(op)};
    memory.spend(weight);
    meaning(*this, op);
  }
  enter(outer);
  --depth_;
  // The region of `scf.forall.in_parallel` may be empty.
  return block.operations.empty() ? *outer : block.operations.back();
}

Values Executor::call(const Operation& function, std::span<const Value> arguments) {
  // The arguments of the outermost function are separate anyway.
  if (std::exchange(meanings_[function.id].second, 1) == 0)
    require_read_attributes(function, calling_.empty() ? "llvm.noalias in arg_attrs" : "");
  if (!calling_.insert(&function).second) throw Unsupported("is recursive");
  memory.begin_frame();
  const Operation& last = run(function.regions.at(0), arguments);
  memory.end_frame();
  calling_.erase(&function);
  if (calling_.empty()) enter(&last);
  return operands(last);
}

std::string Executor::place() const {
  return running_->line > 0 ? fmt::format("{} at line {}", running_->name, running_->line) : running_->name;
}

}  // namespace tileproof::mlir
