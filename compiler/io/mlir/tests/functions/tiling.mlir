func.func @f(%x: tensor<1x7x7x2xf32>, %w: tensor<3x2x2x3xf32>, %y: tensor<1x3x5x3xf32>) -> tensor<1x3x5x3xf32> {
  %c = linalg.conv_2d_nhwc_hwcf {strides = dense<[2, 1]> : tensor<2xi64>, dilations = dense<[1, 2]> : tensor<2xi64>}
    ins(%x, %w : tensor<1x7x7x2xf32>, tensor<3x2x2x3xf32>) outs(%y : tensor<1x3x5x3xf32>) -> tensor<1x3x5x3xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(a, b, c, d) -> (a, b, c, d)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%c : tensor<1x3x5x3xf32>) {
  ^bb0(%v: f32):
    %i = linalg.index 2 : index
    %n = arith.index_cast %i : index to i32
    %k = arith.sitofp %n : i32 to f32
    %s = arith.addf %v, %k : f32
    linalg.yield %s : f32
  } -> tensor<1x3x5x3xf32>
  return %r : tensor<1x3x5x3xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %c = transform.structured.match ops{["linalg.conv_2d_nhwc_hwcf"]} in %root : (!transform.any_op) -> !transform.any_op
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!transform.any_op) -> !transform.any_op
    %a:3 = transform.structured.tile_using_for %c tile_sizes [0, 2, 0, 0, 2, 0, 0] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    %b:2 = transform.structured.tile_using_forall %g tile_sizes [0, 2, 3, 0] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
// pass | --transform-interpreter
// pass | --transform-interpreter --canonicalize --cse --one-shot-bufferize=bufferize-function-boundaries --canonicalize --convert-linalg-to-loops
// pass | --transform-interpreter --one-shot-bufferize=bufferize-function-boundaries --scf-forall-to-parallel
// first | [0, 2, 0, 0, 2, 0, 0] => [0, 2, 0, 0, 0, 0, 1]
// reals | --transform-interpreter
// mismatch | index 2 => index 1 | result#0[0, 0, 1, 0]
// tool | mlir-opt-19
// reals | --transform-interpreter --one-shot-bufferize=bufferize-function-boundaries
