!any = memref<2xf32, strided<[?], offset: ?>>
func.func @f(%m: !any, %x: f32, %y: f32) -> f32 {
  %a = memref.assume_alignment %m, 64 : !any
  %p:4 = memref.extract_strided_metadata %m : !any -> memref<f32>, index, index, index
  %seven = arith.constant 7 : index
  return %x : f32
}
// pass | return => %n = arith.muli %seven, %p#3 : index return
// unknown | return %x => %c = arith.cmpi eq, %p#3, %seven : index %r = arith.select %c, %y, %x : f32 return %r | depends on a ?
// unknown | return => %n = arith.subi %seven, %p#3 : index %q = arith.divui %seven, %n : index return | depends on a ?
// unknown | return => %n = affine.apply affine_map<()[s] -> (s mod 7)>()[%p#3] return | depends on a ?
// unknown | return => %own = memref.alloc() : memref<99xf32> %v = memref.reinterpret_cast %own to offset: [%p#1], sizes: [2], strides: [%p#3] : memref<99xf32> to !any affine.store %x, %v[1] : !any return | depends on a ?
// unknown | return => %b = memref.assume_alignment %p#0, 64 : memref<f32> return | newly assumed
// unknown | return => %v = memref.reinterpret_cast %m to offset: [0], sizes: [%p#3], strides: [1] : !any to memref<?xf32> return | depends on a ?
