func.func @f(%a: memref<2x2xf32>, %x: memref<2xf32>, %y: memref<2xf32>) {
  linalg.vecmat ins(%x, %a : memref<2xf32>, memref<2x2xf32>) outs(%y : memref<2xf32>)
  return
}
// pass | --convert-linalg-to-loops
// mismatch | vecmat ins(%x, %a : memref<2xf32>, memref<2x2xf32>) => matvec {indexing_maps = [affine_map<(i, k) -> (k, i)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>]} ins(%a, %x : memref<2x2xf32>, memref<2xf32>)
