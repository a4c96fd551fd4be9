// What the host must give a graph or a tile program before it can run.
#pragma once

#include "compiler/ir/tensor.h"

namespace tileproof::interp {

/// The tensor that feeds an input or parameter. Throws InputError if there is none of this name and type.
const HostTensor& fed_tensor(const Tensors& inputs, const std::string& name, const TensorType& type);

Bytes host_bytes(const TensorType& type);

HostTensor zero_tensor(const TensorType& type);

/// Throws InputError if the named program needs more than 16 GB.
void require_host_memory(const std::string& program, Bytes needed);

}  // namespace tileproof::interp
