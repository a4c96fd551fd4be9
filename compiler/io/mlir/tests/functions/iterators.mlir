func.func @f(%x: memref<2xf32>, %y: memref<f32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%x : memref<2xf32>) outs(%y : memref<f32>) {
  ^bb0(%a: f32, %s: f32):
    %t = arith.addf %a, %s : f32
    linalg.yield %t : f32
  }
  return
}
// pass | --convert-linalg-to-parallel-loops
// unknown | "reduction" => "parallel" | in @f after, at line 2, a parallel loop is no dimension of an output
// first | "reduction" => "parallel"
// unknown | --convert-linalg-to-parallel-loops | in @f before
