#include "compiler/io/onnx/builder.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "compiler/ir/declared_kernels.h"
#include "compiler/ir/limits.h"

namespace tileproof::onnx {
namespace {

constexpr std::int64_t kFreeElements = std::int64_t{1} << 26;
constexpr std::int64_t kCopiesOfWeights = 6;
constexpr std::size_t kMostOperations = std::size_t{1} << 18;
constexpr std::size_t kLongestHint = 80;

/// A finite value stays finite: a mask of -1e9 that became -Inf would give NaN when multiplied by 0.
HostTensor in_f16(const Value& constant, const TensorType& type, std::vector<std::string>& remarks) {
  constexpr double kLargest = 65504;
  const std::int64_t count = constant.count();
  HostTensor tensor{type, Data(count * 2)};
  std::int64_t clamped = 0;
  double largest = 0;
  for (std::int64_t index = 0; index < count; ++index) {
    double number = constant.real(index);
    largest = std::max(largest, std::abs(number));
    if (std::isfinite(number) && std::abs(number) >= kF16Overflow) {
      number = std::copysign(kLargest, number);
      ++clamped;
    }
    const std::uint16_t bits = half_bits(number);
    std::memcpy(&tensor.bytes[index * 2], &bits, 2);
  }
  const std::string name = printable(constant.name);
  if (clamped > 0) {
    remarks.push_back(
        fmt::format("warning: {} values of '{}' do not fit F16, and were clamped to 65504 or -65504", clamped, name));
  }
  if (largest > 0 && largest < kLeastNormalF16 && constant.type != DataType::Float16) {
    remarks.push_back(
        fmt::format("warning: the values of '{}' are at most {:.3g}, and do not fit F16's precision", name, largest));
  }
  return tensor;
}

HostTensor in_f32(const Value& constant, const TensorType& type) {
  Value singles{DataType::Float, constant.shape, std::make_shared<Data>(constant.count() * element_bytes(kF32))};
  for (std::int64_t index = constant.count(); index-- > 0;) singles.set_real(index, constant.real(index));
  return {type, std::move(*singles.data)};
}

}  // namespace

void require_runnable(DataType type) {
  if (!is_float(type) && type != DataType::Bool)
    refuse("it computes on {}, and only floats run on the machine", type_name(type));
}

std::string legal_name(std::string_view name) {
  std::string legal(name);
  std::ranges::replace_if(legal, [](char c) { return !is_name_char(c); }, '_');
  return is_name(legal) ? legal : "_" + legal;
}

Builder::Builder(std::int64_t model_elements) : allowance_(kFreeElements + kCopiesOfWeights * model_elements) {}

void Builder::enter(std::size_t node, std::string_view hint) {
  node_ = node;
  hint_ = hint.substr(0, kLongestHint);
}

void Builder::spend(std::int64_t elements) {
  require(elements <= allowance_, "folding it takes {} elements, and the limit on constants leaves {}", elements,
          allowance_);
  allowance_ -= elements;
}

Value Builder::zeros(DataType type, const Shape& shape) {
  if (size_of(type) == 0) refuse("{} is not supported", type_name(type));
  const std::int64_t count = checked_count(shape);
  spend(count);
  return {.type = type, .shape = shape, .data = std::make_shared<Data>(count * size_of(type)), .name = hint_};
}

Value Builder::filled(DataType type, const Shape& shape, double number) {
  Value value = zeros(type, shape);
  for (std::int64_t index = value.count(); index-- > 0;) value.set_real(index, number);
  return value;
}

Value Builder::list(const Shape& integers) {
  Value value = zeros(DataType::Int64, {std::ssize(integers)});
  for (std::int64_t index = 0; index < std::ssize(integers); ++index) value.set_integer(index, integers[index]);
  return value;
}

Value Builder::input(const Declaration& declared, const Shape& shape, const Value* given) {
  Value value = emit({.kind = OpKind::Input, .type = {kF16, with_rank(shape, 1)}}, declared.type, shape);
  inputs_[declared.name] = value.id;
  attached_.inputs[declared.name].shape = shape;
  if (given != nullptr && is_float(given->type)) fed_[value.id] = *given;
  return value;
}

std::optional<Value> Builder::fed(const Value& value) const {
  const auto found = value.is_constant() ? fed_.end() : fed_.find(value.id);
  return found == fed_.end() ? std::nullopt : std::optional(Value{found->second.type, value.shape, found->second.data});
}

Value Builder::stand_in(DataType type, const Shape& shape) {
  return emit({.kind = OpKind::Input, .type = {kF16, {checked_count(shape)}}}, type, shape);
}

ValueId Builder::append(Op op) {
  require(graph_.ops.size() < kMostOperations, "the graph passes the limit of {} operations", kMostOperations);
  if (op.name.empty()) op.name = hint_;
  return add_op(graph_, std::move(op));
}

Value Builder::emit(Op op, DataType type, const Shape& shape) {
  const std::int64_t count = checked_count(shape);
  const ValueId id = append(std::move(op));
  if (element_count(graph_[id].type.shape) != count) throw InternalError("an imported operation has the wrong size");
  return {.type = type, .shape = shape, .id = id};
}

Shape Builder::stored_shape(const Value& value) const {
  return value.is_constant() ? with_rank(value.shape, 1) : graph_[value.id].type.shape;
}

const Value* Builder::constant_of(ValueId id) const {
  const auto found = constants_.find(id);
  return found == constants_.end() ? nullptr : &found->second;
}

std::string Builder::kernel(const std::string& hint, const std::string& definition) {
  return declare_kernel(graph_.machine, hint, definition).name;
}

ElementType Builder::element_of(const Value& value) const {
  return value.is_constant() ? kF16 : graph_[value.id].type.element;
}

ValueId Builder::converted(ValueId id, ElementType element) {
  Op op = graph_[id];
  if (op.type.element == element) return id;
  if (op.kind == OpKind::Cast) return op.operands[0];
  if (const auto found = conversions_.find(id); found != conversions_.end()) return found->second;
  // A formula is computed in F32 whatever its operands are, so casts on all sides of it change nothing.
  const auto is_cast = [&](ValueId operand) { return graph_[operand].kind == OpKind::Cast; };
  if (has_formula(op.kind) && element == kF16 && std::ranges::all_of(op.operands, is_cast)) {
    for (ValueId& operand : op.operands) operand = graph_[operand].operands[0];
  } else {
    op = {.kind = OpKind::Cast, .type = {element}, .operands = {id}};
  }
  return conversions_[id] = append(std::move(op));
}

Value Builder::narrowed(Value value) {
  if (!value.is_constant()) value.id = converted(value.id, kF16);
  return value;
}

ValueId Builder::unrounded(ValueId id) {
  unrounded_.insert(id);
  return converted(id, kF32);
}

ValueId Builder::stored_as(const Value& value, const Shape& shape, ElementType element) {
  require_runnable(value.type);
  require(value.count() > 0, "it computes on an empty tensor");
  const TensorType type{element, with_rank(shape, 1)};
  if (value.is_constant()) {
    const decltype(parameters_)::key_type key{value.data.get(), value.type, element.format, type.shape};
    if (const auto found = parameters_.find(key); found != parameters_.end()) return found->second;
    spend(value.count());
    const ValueId id = append({OpKind::Param, value.name.substr(0, kLongestHint), type});
    constants_[id] = value;
    return parameters_[key] = id;
  }
  const ValueId own = converted(value.id, element);
  if (graph_[own].type == type) return own;
  const ValueId source = graph_[own].kind == OpKind::Reshape ? graph_[own].operands[0] : own;
  if (graph_[source].type == type) return source;
  if (const auto found = reshapes_.find({source, type.shape}); found != reshapes_.end()) return found->second;
  const ValueId id = append({.kind = OpKind::Reshape, .type = type, .operands = {source}});
  return reshapes_[{source, type.shape}] = id;
}

void Builder::note(const Value& value, std::string text) {
  if (!value.is_constant()) notes_[value.id] = "note: " + std::move(text);
}

Value Builder::impossible(const Value& operand, const std::string& cause) {
  Value value = emit({.kind = OpKind::Copy, .operands = {stored(operand)}}, operand.type, operand.shape);
  impossible_.try_emplace(value.id, node_, cause);
  return value;
}

std::vector<bool> Builder::unneeded_by(const std::vector<ValueId>& roots) const {
  std::vector<bool> unneeded(graph_.ops.size(), true);
  for (const ValueId root : roots) unneeded[index_of(root)] = false;
  spare_operands(graph_, unneeded);
  return unneeded;
}

Refusals Builder::refusals(const std::vector<Value>& values) const {
  std::vector<ValueId> roots;
  for (const Value& value : values) {
    if (!value.is_constant()) roots.push_back(value.id);
  }
  const std::vector<bool> unneeded = unneeded_by(roots);
  Refusals found;
  for (const auto& [id, refusal] : impossible_) {
    if (!unneeded[index_of(id)]) found.insert(refusal);
  }
  return found;
}

std::string Builder::unique_name(std::string_view wanted) {
  const std::string base = legal_name(wanted);
  std::string name = base;
  while (!names_.try_emplace(name, 1).second) name = fmt::format("{}_{}", base, ++names_[base]);
  return name;
}

/// Names that are legal as they stand go first, so that none is lost to another's legal form.
void Builder::name_terminals(const std::vector<std::pair<std::string, ValueId>>& outputs) {
  std::map<std::string, ValueId> terminals = inputs_;
  terminals.insert(outputs.begin(), outputs.end());
  for (const bool legal : {true, false}) {
    for (const auto& [name, id] : terminals) {
      if (is_name(name) == legal) graph_[id].name = unique_name(name);
    }
  }
  for (const auto& [name, id] : inputs_) attached_.inputs[name].name = graph_[id].name;
  for (const auto& [name, id] : outputs) attached_.outputs[name].name = graph_[id].name;
}

/// So a mask of -1e9 can be given at run time. Its cast is then a copy.
void Builder::widen_inputs(const std::vector<bool>& doomed, const std::set<ValueId>& outputs) {
  for (std::size_t index = 0; index < doomed.size(); ++index) {
    if (doomed[index] || graph_.ops[index].kind == OpKind::Cast) continue;
    for (const ValueId operand : graph_.ops[index].operands) unrounded_.erase(operand);
  }
  for (const auto& [name, id] : inputs_) {
    if (unrounded_.contains(id) && !outputs.contains(id)) graph_[id].type.element = kF32;
  }
}

Imported Builder::finish(const std::vector<std::pair<std::string, Value>>& outputs) && {
  std::set<ValueId> terminals;
  for (const auto& [name, id] : inputs_) terminals.insert(id);
  std::vector<std::pair<std::string, ValueId>> results;
  std::set<ValueId> shown;
  for (const auto& [name, value] : outputs) {
    ValueId id = stored_as(value, value.shape);
    // An output goes by the name of its value, so each needs a value of its own.
    if (!inputs_.contains(name) && (value.is_constant() || terminals.contains(id)))
      id = append({.kind = OpKind::Copy, .operands = {id}});
    terminals.insert(id);
    shown.insert(id);
    results.emplace_back(name, id);
    attached_.outputs[name].shape = value.shape;
  }
  name_terminals(results);

  std::vector<bool> doomed = unneeded_by({terminals.begin(), terminals.end()});
  widen_inputs(doomed, shown);
  std::vector<std::string>& remarks = attached_.remarks;
  for (std::size_t index = 0; index < doomed.size(); ++index) {
    if (doomed[index]) continue;
    const ValueId id = value_id(index);
    Op& op = graph_[id];
    if (!terminals.contains(id)) op.name = unique_name(op.name);
    if (const Value* constant = constant_of(id)) {
      attached_.weights[op.name] =
          op.type.element == kF16 ? in_f16(*constant, op.type, remarks) : in_f32(*constant, op.type);
    }
    if (const auto note = notes_.find(id); note != notes_.end()) remarks.push_back(note->second);
  }
  std::set<std::string> said;
  std::erase_if(remarks, [&](const std::string& remark) { return !said.insert(remark).second; });
  for (const auto& [name, id] : results) {
    add_op(graph_, {.kind = OpKind::Output, .operands = {id}});
    doomed.push_back(false);
  }
  remove_ops(graph_, doomed);
  remove_unused_kernels(graph_);
  if (const auto defect = find_defect(graph_)) throw InternalError("an imported graph is ill formed: " + defect->cause);
  return {std::move(graph_), std::move(attached_)};
}

}  // namespace tileproof::onnx
