func.func @f(%t: tensor<3xf32>, %pad: f32) -> tensor<3xf32> {
  %tiles = arith.constant 2 : index
  %room = tensor.empty(%tiles) : tensor<?x2xf32>
  %packed = linalg.pack %t padding_value(%pad : f32) inner_dims_pos = [0] inner_tiles = [2] into %room : tensor<3xf32> -> tensor<?x2xf32>
  %r = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [2] into %t : tensor<?x2xf32> -> tensor<3xf32>
  return %r : tensor<3xf32>
}
// pass | return %r => return %t
// unknown | constant 2 => constant 3 | more tiles
