memref.global "private" constant @ones : memref<2xf32> = dense<1.0>
func.func private @use(memref<2xf32>)
func.func @f() {
  %ones = memref.get_global @ones : memref<2xf32>
  %copy = memref.alloc() : memref<2xf32>
  memref.copy %ones, %copy : memref<2xf32> to memref<2xf32>
  call @use(%copy) : (memref<2xf32>) -> ()
  return
}
// unknown | @use(%copy) => @use(%ones) | share memory in another way
// first | @use(memref<2xf32>) => @use(memref<2xf32> {bufferization.access = "read"})
// pass | @use(%copy) => @use(%ones)
