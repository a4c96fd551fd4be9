func.func @f(%x: tensor<5x7xf16>, %z: f16) -> (tensor<3x3x3x2xf16>, tensor<5x6xf16>) {
  %e = tensor.empty() : tensor<3x3x3x2xf16>
  %p = linalg.pack %x padding_value(%z : f16) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [3, 2] into %e : tensor<5x7xf16> -> tensor<3x3x3x2xf16>
  %s = tensor.extract_slice %p[0, 0, 0, 0] [2, 3, 3, 2] [1, 1, 1, 1] : tensor<3x3x3x2xf16> to tensor<2x3x3x2xf16>
  %d = tensor.empty() : tensor<5x6xf16>
  %u = linalg.unpack %s outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [3, 2] into %d : tensor<2x3x3x2xf16> -> tensor<5x6xf16>
  return %p, %u : tensor<3x3x3x2xf16>, tensor<5x6xf16>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %p = transform.structured.match ops{["linalg.pack"]} in %root : (!transform.any_op) -> !transform.op<"linalg.pack">
    %a:3 = transform.structured.lower_pack %p : (!transform.op<"linalg.pack">) -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">, !transform.op<"linalg.transpose">)
    transform.yield
  }
}
// pass | --transform-interpreter
// pass | return %p, %u => %w = tensor.extract_slice %x[0, 0] [5, 6] [1, 1] : tensor<5x7xf16> to tensor<5x6xf16> return %p, %w
// mismatch | outer_dims_perm = [1, 0] => | result#0[0, 1, 0, 0]
