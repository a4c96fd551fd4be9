!any = memref<2xf32, strided<[?], offset: ?>>
func.func @f(%x: !any, %y: !any, %t: tensor<2xf32>) -> (f32, f32) {
  %c1 = arith.constant 1 : index
  %s = memref.subview %x[1] [1] [1] : !any to memref<f32, strided<[], offset: ?>>
  %v = memref.load %s[] : memref<f32, strided<[], offset: ?>>
  %w = tensor.extract %t[%c1] : tensor<2xf32>
  return %v, %w : f32, f32
}
// pass | --expand-strided-metadata
// pass | --one-shot-bufferize=bufferize-function-boundaries
// bounds | memref.subview %x[1] [1] [1] => memref.reinterpret_cast %x to offset: [%c1], sizes: [], strides: [] | a stride with gaps
// bounds | memref.subview %x[1] [1] [1] => memref.reinterpret_cast %x to offset: [%o], sizes: [], strides: [] && %s = => %m:4 = memref.extract_strided_metadata %x : !any -> memref<f32>, index, index, index %o = arith.addi %m#1, %c1 : index %s =
// bounds | memref.subview %x[1] [1] [1] => memref.reinterpret_cast %x to offset: [%o], sizes: [], strides: [] && %s = => %m:4 = memref.extract_strided_metadata %y : !any -> memref<f32>, index, index, index %o = arith.addi %m#1, %m#3 : index %s =
// operands | return => %d = memref.cast %y : !any to memref<2xf32> return
// operands | tensor.extract %t[%c1] : tensor => memref.load %d[%c1] : memref && %w = => %d = memref.cast %t : !any to memref<2xf32> %w = && %t: tensor<2xf32> => %t: !any
// operands | tensor.extract %t[%c1] : tensor => memref.load %d[%c1] : memref && %w = => %m = bufferization.to_buffer %t : tensor<2xf32> to !any %d = memref.cast %m : !any to memref<2xf32> %w =
// unknown | %y: !any => %y: memref<2xf32> | gives %arg1 another layout
// first | return => %d = memref.cast %y : !any to memref<2xf32> return
// pass | --expand-strided-metadata
// first | to memref<2xf32> return => to memref<2xf32, strided<[1], offset: ?>> return
// operands | strided<[1], offset: ?>> return => strided<[1]>> return | the offset of %arg1
