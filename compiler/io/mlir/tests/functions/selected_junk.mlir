func.func private @tell(f32)
func.func @f(%x: f32, %y: f32) -> f32 {
  %t = memref.alloca() : memref<f32>
  %junk = memref.load %t[] : memref<f32>
  %c = arith.cmpf olt, %x, %y : f32
  %some = arith.select %c, %x, %junk : f32
  %r = arith.select %c, %x, %y : f32
  call @tell(%r) : (f32) -> ()
  return %r : f32
}
// unknown | %c, %x, %y => %c, %some, %y | on one side of a branch on data
// junk | %c, %x, %y => %c, %junk, %junk
// first | @tell(%r) => @tell(%some)
// unknown | @tell(%some) => @tell(%y) | cannot be compared
