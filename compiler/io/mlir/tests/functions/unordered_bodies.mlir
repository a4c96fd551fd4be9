func.func private @tell(f32)
func.func @f(%x: memref<2xf32>, %last: memref<f32>) {
  affine.for %i = 0 to 2 {
    %v = affine.load %x[%i] : memref<2xf32>
    affine.store %v, %last[] : memref<f32>
  }
  return
}
// unknown | affine.for %i = 0 to 2 { => %t = tensor.generate { ^bb0(%i: index): && affine.load => memref.load && affine.store %v, %last[] : memref<f32> => memref.store %v, %last[] : memref<f32> tensor.yield %v : f32 && return => : tensor<2xf32> return | in no stated order
// unknown | affine.for %i = 0 to 2 { => linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : memref<2xf32>) { ^bb0(%v: f32): && %v = affine.load %x[%i] : memref<2xf32> => %t = tensor.from_elements %v : tensor<f32> && affine.store %v, %last[] : memref<f32> => bufferization.materialize_in_destination %t in writable %last : (tensor<f32>, memref<f32>) -> () linalg.yield %v : f32 | in no stated order
// first | affine.store %v, %last[] : memref<f32> => func.call @tell(%v) : (f32) -> ()
// unknown | affine.for %i = 0 to 2 { => %t = tensor.generate { ^bb0(%i: index): && affine.load => memref.load && -> () => -> () tensor.yield %v : f32 && return => : tensor<2xf32> return | in no stated order
