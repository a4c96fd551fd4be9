func.func private @tell(f32, f32)
func.func private @show(memref<f32>)
func.func @f(%x: f32) -> f32 {
  %t = memref.alloca() : memref<f32>
  %junk = memref.load %t[] : memref<f32>
  %size = math.absf %junk : f32
  call @show(%t) : (memref<f32>) -> ()
  return %x : f32
}
// pass | call => memref.store %x, %t[] : memref<f32> call
// first | call => memref.store %size, %t[] : memref<f32> call
// unknown | store %size => store %x | cannot be compared
// unknown | store %size => store %junk | cannot be compared
// first | @show(%t) : (memref<f32>) => @tell(%junk, %junk) : (f32, f32)
// unknown | (%junk, %junk) => (%junk, %x) | cannot be compared
