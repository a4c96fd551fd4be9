func.func @f(%x: tensor<2xf32>, %v: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %t = tensor.insert %v into %x[%c0] : tensor<2xf32>
  return %v : f32
}
// pass | %x: tensor => %x: memref && %t = tensor.insert %v into %x[%c0] : tensor => memref.store %v, %x[%c0] : memref
// memory | %x: tensor => %x: memref && %t = tensor.insert %v into %x[%c0] : tensor => memref.dealloc %x : memref
// first | xf32>, => xf32> {bufferization.writable = false},
// mismatch | %x: tensor => %x: memref && %t = tensor.insert %v into %x[%c0] : tensor => memref.store %v, %x[%c0] : memref | %arg0[0]
