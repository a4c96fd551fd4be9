func.func @f(%x: memref<2x4xf32>) -> (f32, f32) {
  %zero = arith.constant 0.0 : f32
  %a = affine.parallel (%i) = (0) to (4) reduce ("addf") -> f32 {
    %v = affine.load %x[0, %i] : memref<2x4xf32>
    affine.yield %v : f32
  }
  %b = affine.for %i = 0 to 4 iter_args(%s = %zero) -> f32 {
    %v = affine.load %x[1, %i] : memref<2x4xf32>
    %t = arith.addf %s, %v : f32
    affine.yield %t : f32
  }
  return %a, %b : f32, f32
}
// pass | --lower-affine
// unknown | --affine-parallelize=parallel-reductions | leaves the order of a reduction open
// may-round reals | --affine-parallelize=parallel-reductions
// first | return %a, %b => %c = arith.mulf %a, %b : f32 return %a, %c
// pass | --lower-affine
// unknown | affine.for %i = 0 to 4 iter_args(%s = %zero) => affine.parallel (%i) = (0) to (4) reduce ("addf") && %t = arith.addf %s, %v : f32 => && yield %t => yield %v | leaves the order of a reduction open
