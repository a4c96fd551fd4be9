func.func private @put(f32) attributes {llvm.emit_c_interface}
func.func @f(%t: tensor<f32> {bufferization.writable = false}, %x: f32) attributes {llvm.emit_c_interface, _note} {
  %r = arith.subf %x, %x : f32
  call @put(%r) : (f32) -> ()
  return
}
// pass | %x, %x => %x, %x {_note}
// unknown | call => %c = arith.cmpf olt, %x, %x : f32 %s = arith.select %c, %r, %r {fastmathFlags = #llvm.fastmath<fast>} : f32 call && @put(%r) => @put(%s) | fastmathFlags
// unknown | _note => no_nans_fp_math = true | no_nans_fp_math
// unknown | attributes {llvm.emit_c_interface} => attributes {llvm.emit_c_interface, passthrough = ["noreturn"]} | declares @put
// unknown | attributes {llvm.emit_c_interface} => | declares @put
// unknown | llvm.emit_c_interface, => | has lost llvm.emit_c_interface
// unknown | bufferization.writable = false => transform.note = "bufferization.writable = false" | may be overwritten
