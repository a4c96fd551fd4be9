memref.global "private" constant @table : memref<2x2xf32> = dense<[[1.0, 2.5], [0x7F800000, -4.0]]>
func.func @f(%x: memref<4x6xf32>, %y: memref<2x2xf32, strided<[8, 2], offset: 3>>, %z: memref<2x2xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %z, %c0 : memref<2x2xf32>
  %flat = memref.collapse_shape %x [[0, 1]] : memref<4x6xf32> into memref<24xf32>
  %cube = memref.expand_shape %flat [[0, 1, 2]] output_shape [2, 3, 4] : memref<24xf32> into memref<2x3x4xf32>
  %s = memref.subview %cube[0, %c1, 1] [2, 1, %n] [1, 1, 2] : memref<2x3x4xf32> to memref<2x?xf32, strided<[12, 2], offset: ?>>
  %t = memref.transpose %s (i, j) -> (j, i) : memref<2x?xf32, strided<[12, 2], offset: ?>> to memref<?x2xf32, strided<[2, 12], offset: ?>>
  %u = memref.cast %t : memref<?x2xf32, strided<[2, 12], offset: ?>> to memref<2x2xf32, strided<[2, 12], offset: 5>>
  %g = memref.get_global @table : memref<2x2xf32>
  linalg.add ins(%u, %g : memref<2x2xf32, strided<[2, 12], offset: 5>>, memref<2x2xf32>) outs(%z : memref<2x2xf32>)
  memref.copy %z, %y : memref<2x2xf32> to memref<2x2xf32, strided<[8, 2], offset: 3>>
  return
}
// pass | --canonicalize
// pass | --convert-linalg-to-loops --fold-memref-alias-ops
// pass | --expand-strided-metadata --canonicalize
// pass | memref.cast %t : memref<?x2xf32, strided<[2, 12], offset: ?>> => memref.reinterpret_cast %x to offset: [5], sizes: [2, 2], strides: [2, 12] : memref<4x6xf32>
// mismatch | 2.5 => 2.25 | %arg1[0, 1]
// operands | [0, %c1, 1] => [0, %c1, 0] | memref.cast at line 10
// bounds | return => %w = memref.reinterpret_cast %y to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<2x2xf32, strided<[8, 2], offset: 3>> to memref<2x2xf32> memref.copy %z, %w : memref<2x2xf32> to memref<2x2xf32> return | outside its buffer
// memory | copy %z, %y : memref<2x2xf32> to memref<2x2xf32, strided<[8, 2], offset: 3>> => copy %z, %g : memref<2x2xf32> to memref<2x2xf32> | writes a constant
// tool | mlir-opt-19
// pass | --convert-linalg-to-affine-loops --expand-strided-metadata --canonicalize
