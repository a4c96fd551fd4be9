func.func @f(%x: memref<4xf32>, %t: tensor<2x6xf32>, %u: tensor<3xf32>) -> (f32, f32, f32) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %s = memref.subview %x[0] [%c2] [1] : memref<4xf32> to memref<?xf32, strided<[1]>>
  %a = memref.load %s[%c0] : memref<?xf32, strided<[1]>>
  %none = tensor.extract_slice %u[%c3] [0] [1] : tensor<3xf32> to tensor<0xf32>
  %d = tensor.cast %t : tensor<2x6xf32> to tensor<?x?xf32>
  %e = tensor.expand_shape %d [[0], [1, 2]] output_shape [%c2, %c3, 2] : tensor<?x?xf32> into tensor<?x?x2xf32>
  %b = tensor.extract %e[%c0, %c0, %c0] : tensor<?x?x2xf32>
  %v = tensor.cast %u : tensor<3xf32> to tensor<?xf32>
  %room = tensor.empty(%c2, %c2) : tensor<?x?xf32>
  %p = linalg.pack %v padding_value(%a : f32) inner_dims_pos = [0] inner_tiles = [%c2] into %room
      : tensor<?xf32> -> tensor<?x?xf32>
  %c = tensor.extract %p[%c0, %c0] : tensor<?x?xf32>
  return %a, %b, %c : f32, f32, f32
}
// pass | [0] [%c2] => [0] [%c3]
// unknown | [0] [%c2] => [0] [%c5] | a slice leaves its source
// unknown | %u[%c3] => %u[%c5] | a slice leaves its source
// operands | [%c2, %c3, 2] => [%c3, %c2, 2] | tensor.expand_shape
// unknown | padding_value(%a : f32) => | has no padding value
// unknown | empty(%c2, %c2) => empty(%c2, %c3) | tiles of another size
