!given = memref<2x2xf32, strided<[4, 1], offset: ?>>
!result = memref<2xf32>
func.func @f(%x: !given) -> (f32, !result) {
  %v = affine.load %x[1, 0] : !given
  %t = memref.alloc() : memref<2xf32>
  linalg.fill ins(%v : f32) outs(%t : memref<2xf32>)
  %r = memref.cast %t : memref<2xf32> to !result
  return %v, %r : f32, !result
}
// pass | [4, 1] => [?, ?]
// pass | !result = memref<2xf32> => !result = memref<2xf32, strided<[?], offset: ?>>
// unknown | [4, 1] => [1, 4] | gives %arg0 another layout
// unknown | ?>> => ?>, 1> | another memory space
// mismatch | [4, 1] => [?, ?] && %v = affine.load %x[1, 0] : !given => %d = memref.reinterpret_cast %x to offset: [0], sizes: [2], strides: [1] : !given to memref<2xf32> %v = affine.load %d[1] : memref<2xf32>
// bounds | [4, 1] => [?, ?] && %v = affine.load %x[1, 0] : !given => %d = memref.reinterpret_cast %x to offset: [0], sizes: [4], strides: [1] : !given to memref<4xf32> %v = affine.load %d[2] : memref<4xf32>
// unknown | !result = memref<2xf32> => !result = memref<2xf32, strided<[?]>> !gaps = memref<2xf32, strided<[2]>> && alloc() : memref<2xf32> => alloc() : !gaps && %t : memref<2xf32>) => %t : !gaps) && %t : memref<2xf32> to => %t : !gaps to | gives result#1 another layout
// first | ?>> => ?>, #gpu.address_space<global>>
// unknown | <global> => <workgroup> | another memory space
