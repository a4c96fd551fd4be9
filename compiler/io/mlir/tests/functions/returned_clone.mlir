func.func @f(%x: memref<2xf32>) -> memref<2xf32> {
  %copy = memref.alloc() : memref<2xf32> memref.copy %x, %copy : memref<2xf32> to memref<2xf32>
  return %copy : memref<2xf32>
}
// unknown | memref.alloc() : memref<2xf32> memref.copy %x, %copy => bufferization.clone %x | one side of a clone
// first | memref.alloc() : memref<2xf32> memref.copy %x, %copy => bufferization.clone %x
// pass |
// pass | --convert-bufferization-to-memref
