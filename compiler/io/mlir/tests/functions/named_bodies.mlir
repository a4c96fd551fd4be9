func.func @f(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
  %r = "linalg.sub"(%a, %b, %a) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%x: f32, %y: f32, %z: f32):
    %s = arith.subf %x, %y : f32
    linalg.yield %s : f32
  }) : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
// pass | --linalg-generalize-named-ops
// unknown | linalg.sub => linalg.add | linalg.add has another body
// unknown | (%a, %b, %a) => (%b, %a, %a) && %x, %y : => %y, %x : | linalg.sub has another body
// mismatch | subf => addf
// first | linalg.sub"(%a, %b, %a) <{ => linalg.elementwise"(%a, %b, %a) <{kind = #linalg.elementwise_kind<sub>, indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
// pass | --linalg-generalize-named-ops
// unknown | kind<sub> => kind<div> | linalg.elementwise has another body
