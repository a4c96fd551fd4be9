#include "interp/numbers/numbers.h"

#include "compiler/ir/errors.h"

namespace tileproof::interp {

std::vector<double> to_doubles(const HostTensor& tensor) {
  const Bytes size = element_bytes(tensor.type.element);
  std::vector<double> values(tensor.bytes.size() / size);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = decode(tensor.type.element, &tensor.bytes[i * size]);
  return values;
}

HostTensor from_doubles(const TensorType& type, std::span<const double> values) {
  if (std::ssize(values) != element_count(type.shape)) throw InternalError("a tensor needs one value for each element");
  const Bytes size = element_bytes(type.element);
  HostTensor tensor{type, std::vector<std::uint8_t>(values.size() * size)};
  for (std::size_t i = 0; i < values.size(); ++i) encode(type.element, values[i], &tensor.bytes[i * size]);
  return tensor;
}

std::vector<std::uint8_t> repeated(std::span<const std::uint8_t> period, Bytes size) {
  std::vector<std::uint8_t> bytes(size);
  std::copy_n(period.begin(), std::min(std::ssize(period), size), bytes.begin());
  for (Bytes done = std::ssize(period); done < size; done *= 2)
    std::copy_n(bytes.begin(), std::min(done, size - done), bytes.begin() + done);
  return bytes;
}

}  // namespace tileproof::interp
