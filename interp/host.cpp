#include "interp/host.h"

#include <fmt/format.h>

#include "compiler/ir/text.h"

namespace tileproof::interp {

const HostTensor& fed_tensor(const Tensors& inputs, const std::string& name, const TensorType& type) {
  const auto found = inputs.find(name);
  if (found == inputs.end()) throw InputError(fmt::format("no value was given for '{}'", name));
  const HostTensor& tensor = found->second;
  if (tensor.type != type) {
    throw InputError(fmt::format("'{}' is {}, and was given as {}", name, to_text(type), to_text(tensor.type)));
  }
  if (std::ssize(tensor.bytes) != host_bytes(type)) {
    throw InputError(fmt::format("'{}' takes {} bytes, and was given {}", name, host_bytes(type), tensor.bytes.size()));
  }
  return tensor;
}

Bytes host_bytes(const TensorType& type) { return element_count(type.shape) * element_bytes(type.element); }

HostTensor zero_tensor(const TensorType& type) { return {type, std::vector<std::uint8_t>(host_bytes(type))}; }

void require_host_memory(const std::string& program, Bytes needed) {
  constexpr Bytes kGigabyte = 1'000'000'000;
  constexpr Bytes kLimit = 16;
  if (needed <= kLimit * kGigabyte) return;
  throw InputError(fmt::format("interpreting '{}' would need up to {} GB of host memory, and the limit is {} GB",
                               program, ceil_div(needed, kGigabyte), kLimit));
}

}  // namespace tileproof::interp
