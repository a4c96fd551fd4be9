func.func @f(%x: memref<f32>) {
  %t = memref.alloc() : memref<1xf32>
  affine.for %i = 0 to 1 {
  }
  return
}
// unknown | to 1 => to 1000000000000 | affine.for at line 3 runs past the limit
// unknown | <1xf32> => <1000000000000xf32> | memref.alloc at line 2 takes memory past the limit
// first | %x: memref<f32> =>
// unknown | | no function has an output
