// The only file that knows protobuf. ONNX's own checker is not used: it rejects every version newer than itself.
#include <onnx/onnx_pb.h>

#include <limits>

#include "compiler/io/onnx/external_data.h"
#include "compiler/io/onnx/model.h"
#include "compiler/io/onnx/shapes.h"

namespace tileproof::onnx {
namespace {

namespace proto = ::onnx;

void parse(google::protobuf::MessageLite& message, std::string_view bytes) {
  require(bytes.size() <= std::numeric_limits<int>::max(), "an ONNX file holds less than 2 GiB");
  require(message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())),
          "this is not an ONNX file, or it is truncated");
}

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

/// Each entry of a typed field holds one element in its low bytes, be that a number or the bits of a half.
template <typename Field>
std::shared_ptr<Data> narrowed(const Field& field, std::int64_t count, Bytes size) {
  require(field.size() == count, "its shape takes {} elements, and it holds {}", count, field.size());
  auto data = std::make_shared<Data>(count * size);
  for (int index = 0; index < field.size(); ++index) std::memcpy(&(*data)[index * size], &field[index], size);
  return data;
}

std::shared_ptr<Data> elements_of(proto::TensorProto& tensor, DataType type, std::int64_t count,
                                  ExternalData& external) {
  const Bytes size = size_of(type);
  if (size == 0) return std::make_shared<Data>();
  require(!tensor.has_segment(), "it is stored in segments");
  if (tensor.data_location() == proto::TensorProto::EXTERNAL) {
    std::map<std::string, std::string> keys;
    for (const auto& entry : tensor.external_data()) keys[entry.key()] = entry.value();
    return external.read(keys, count * size);
  }
  if (tensor.has_raw_data()) {
    // Moved out, so that a large model is not held twice.
    const std::string raw = std::move(*tensor.mutable_raw_data());
    require(std::ssize(raw) == count * size, "its shape takes {} bytes, and it holds {}", count * size, raw.size());
    return std::make_shared<Data>(raw.begin(), raw.end());
  }
  switch (type) {
    case DataType::Float: return narrowed(tensor.float_data(), count, size);
    case DataType::Double: return narrowed(tensor.double_data(), count, size);
    case DataType::Int64: return narrowed(tensor.int64_data(), count, size);
    case DataType::Uint32: return narrowed(tensor.uint64_data(), count, size);
    default: return narrowed(tensor.int32_data(), count, size);
  }
}

Value value_of(proto::TensorProto& tensor, ExternalData& external) {
  Value value{.type = static_cast<DataType>(tensor.data_type()),
              .shape = {tensor.dims().begin(), tensor.dims().end()},
              .name = tensor.name()};
  try {
    value.data = elements_of(tensor, value.type, checked_count(value.shape), external);
  } catch (const InputError& error) {
    refuse("the tensor '{}': {}", printable(value.name), error.what());
  }
  return value;
}

Attribute attribute_of(proto::AttributeProto& attribute, ExternalData& external) {
  if (!attribute.ref_attr_name().empty()) return {};
  switch (attribute.type()) {
    case proto::AttributeProto::INT: return attribute.i();
    case proto::AttributeProto::FLOAT: return double{attribute.f()};
    case proto::AttributeProto::STRING: return attribute.s();
    case proto::AttributeProto::INTS: return Shape(attribute.ints().begin(), attribute.ints().end());
    case proto::AttributeProto::FLOATS:
      return std::vector<double>(attribute.floats().begin(), attribute.floats().end());
    case proto::AttributeProto::TENSOR: return value_of(*attribute.mutable_t(), external);
    default: return {};
  }
}

Node node_of(proto::NodeProto& given, ExternalData& external) {
  Node node{.op = is_standard(given.domain()) ? given.op_type() : given.domain() + "." + given.op_type(),
            .inputs = {given.input().begin(), given.input().end()},
            .outputs = {given.output().begin(), given.output().end()},
            .name = given.name()};
  for (auto& attribute : *given.mutable_attribute())
    node.attributes.emplace_back(attribute.name(), attribute_of(attribute, external));
  return node;
}

std::vector<Declaration> declarations_of(const google::protobuf::RepeatedPtrField<proto::ValueInfoProto>& infos) {
  std::vector<Declaration> declarations;
  for (const auto& info : infos) {
    const auto& tensor = info.type().tensor_type();
    Declaration declaration{info.name(), static_cast<DataType>(tensor.elem_type())};
    if (tensor.has_shape()) declaration.shape.emplace();
    for (const auto& extent : tensor.shape().dim())
      declaration.shape->push_back({extent.has_dim_value() ? extent.dim_value() : -1, extent.dim_param()});
    declarations.push_back(std::move(declaration));
  }
  return declarations;
}

}  // namespace

Model read_model(std::string_view bytes, const std::optional<std::filesystem::path>& folder) {
  proto::ModelProto file;
  parse(file, bytes);
  require(file.has_graph(), "this is not an ONNX model: it has no graph");
  proto::GraphProto& graph = *file.mutable_graph();
  require(graph.sparse_initializer().empty(), "sparse weights are not supported");
  Model model{.inputs = declarations_of(graph.input()),
              .outputs = declarations_of(graph.output()),
              .others = declarations_of(graph.value_info())};
  for (const auto& opset : file.opset_import()) {
    if (!is_standard(opset.domain())) continue;
    require(model.opset == 0 || model.opset == opset.version(), "the model names two opsets");
    model.opset = opset.version();
  }
  ExternalData external(folder);
  for (auto& tensor : *graph.mutable_initializer()) model.initializers.push_back(value_of(tensor, external));
  for (auto& node : *graph.mutable_node()) model.nodes.push_back(node_of(node, external));
  return model;
}

Value read_tensor(std::string_view bytes) {
  proto::TensorProto tensor;
  parse(tensor, bytes);
  ExternalData none({});
  return value_of(tensor, none);
}

}  // namespace tileproof::onnx
