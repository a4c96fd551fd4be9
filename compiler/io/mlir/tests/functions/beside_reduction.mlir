func.func @f(%a: tensor<2x2xf32>, %init: tensor<f32>) -> (tensor<f32>, tensor<2x2xf32>) {
  %r:2 = linalg.generic {iterator_types = ["reduction", "reduction"],
    indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>, affine_map<(i, j) -> (i, j)>]}
    ins(%a : tensor<2x2xf32>) outs(%init, %a : tensor<f32>, tensor<2x2xf32>) {
  ^bb0(%x: f32, %sum: f32, %old: f32):
    %next = arith.addf %sum, %x : f32
    %half = arith.truncf %x : f32 to f16
    %rounded = arith.extf %half : f16 to f32
    linalg.yield %next, %rounded : f32, f32
  } -> (tensor<f32>, tensor<2x2xf32>)
  return %r#0, %r#1 : tensor<f32>, tensor<2x2xf32>
}
// reals | (i, j) -> (i, j) => (i, j) -> (j, i) && ()>, affine_map<(i, j) -> (i, j) => ()>, affine_map<(i, j) -> (j, i)
// mismatch | %next, %rounded => %next, %x
