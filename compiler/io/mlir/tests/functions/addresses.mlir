memref.global "private" constant @one : memref<1xf32> = dense<1.0>
memref.global "private" constant @same : memref<1xf32> = dense<1.0>
func.func @f(%t: tensor<1xf32>, %x: f32, %y: f32) -> f32 {
  %a = memref.alloc() : memref<1xf32>
  %p = memref.extract_aligned_pointer_as_index %a : memref<1xf32> -> index
  %b = memref.alloc() : memref<1xf32>
  %q = memref.extract_aligned_pointer_as_index %b : memref<1xf32> -> index
  %c = arith.cmpi eq, %p, %q : index
  %r = arith.select %c, %x, %y : f32
  return %r : f32
}
// pass | return %r => return %y
// mismatch | %p, %q => %p, %p
// unknown | %b = => memref.dealloc %a : memref<1xf32> %b = | may have one address
// unknown | memref.alloc() => memref.get_global @one && memref.alloc() => memref.get_global @same | may have one address
// unknown | %b = memref.alloc() : => %b = bufferization.clone %a : memref<1xf32> to | may have one address
// unknown | memref.alloc() : => bufferization.to_buffer %t : tensor<1xf32> to && memref.alloc() : => bufferization.to_buffer %t : tensor<1xf32> to | may have one address
// unknown | memref.alloc() : memref<1xf32> => memref.alloc() : memref<0xf32> && %a : memref<1xf32> => %a : memref<0xf32> | may have one address
