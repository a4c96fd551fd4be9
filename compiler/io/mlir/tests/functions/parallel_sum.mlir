func.func @f(%x: memref<5xf32>) -> f32 {
  %zero = arith.constant 0.0 : f32
  %r = affine.for %i = 0 to 5 iter_args(%s = %zero) -> f32 {
    %v = affine.load %x[%i] : memref<5xf32>
    %t = arith.addf %s, %v : f32
    affine.yield %t : f32
  }
  return %r : f32
}
// pass | --lower-affine
// unknown | --affine-parallelize=parallel-reductions | leaves the order of a reduction open
// may-round reals | --affine-parallelize=parallel-reductions --lower-affine
// first | affine.for %i = 0 to 5 iter_args(%s = %zero) => affine.parallel (%i) = (0) to (5) reduce ("addf") && %t = arith.addf %s, %v : f32 => && yield %t => yield %v
// pass | --lower-affine
// reals | %x[%i] => %x[4 - %i]
// mismatch | to (5) => to (4)
// first | "addf" => "maximumf"
// pass | --lower-affine
// first | "maximumf" => "mulf"
// pass | --lower-affine
// tool | mlir-opt-19
// first | "mulf" => "minimumf"
// pass | --lower-affine
