func.func private @put(memref<2xf32> {llvm.align = 64 : i64})
func.func private @pure(f32) -> f32 attributes {llvm.readnone}
func.func @f(%x: f32) -> f32 {
  %m = memref.alloc() {alignment = 64} : memref<2xf32>
  call @put(%m) : (memref<2xf32>) -> ()
  return %x : f32
}
// unknown | {alignment = 64} => | llvm.align
// first | call @put(%m) : (memref<2xf32>) -> () => %unused = call @pure(%x) : (f32) -> f32
// unknown | %unused = call @pure(%x) : (f32) -> f32 => | llvm.readnone
