!tail = memref<2xf32, strided<[1], offset: 1>>
func.func @f(%x: memref<4xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %a = memref.assume_alignment %x, 16 : memref<4xf32>
  %t = memref.alloc() {alignment = 64} : memref<4xf32>
  %u = memref.assume_alignment %t, 32 : memref<4xf32>
  memref.copy %a, %u : memref<4xf32> to memref<4xf32>
  %s = memref.subview %u[1] [2] [1] : memref<4xf32> to !tail
  %v = memref.load %s[%c0] : !tail
  return %v : f32
}
// pass | %x, 16 => %x, 8
// pass | %s[%c0] => %s[%c0] {alignment = 4}
// unknown | %x, 16 => %x, 32 | %arg0 at byte 0 is aligned to 32
// unknown | {alignment = 64} => | need not be aligned to 32
// unknown | %s[%c0] => %s[%c0] {alignment = 8} | need not be aligned to 8
// unknown | return => memref.store %v, %s[%c0] {alignment = 8} : !tail return | need not be aligned to 8
// unknown | %v = => %w = memref.assume_alignment %s, 8 : !tail %v = | need not be aligned to 8
