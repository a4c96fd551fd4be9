module {
  func.func private @put(tensor<2xf32>, i8)
  func.func private @move(%from: memref<2xf32>, %to: memref<2xf32>) {
    memref.copy %from, %to : memref<2xf32> to memref<2xf32>
    return
  }
  func.func @f(%x: memref<2xf32>, %t: tensor<2xf32> {bufferization.writable = false}) {
    %n = arith.constant -1 : i8
    call @move(%x, %x) : (memref<2xf32>, memref<2xf32>) -> ()
    call @put(%t, %n) : (tensor<2xf32>, i8) -> ()
    return
  }
}
// pass | false}) => false}) attributes {llvm.emit_c_interface, _note = "any.thing"}
// pass | %x: memref<2xf32> => %x: memref<2xf32> {llvm.noalias}
// unknown | %to: memref<2xf32> => %to: memref<2xf32> {llvm.noalias} | llvm.noalias
// unknown | %x: memref<2xf32> => %x: memref<2xf32> {llvm.readonly} | llvm.readonly
// unknown | false}) => false}) attributes {llvm.readnone} | llvm.readnone
// unknown | i8) => i8) attributes {llvm.readnone} | declares @put
// unknown | i8) => i8 {llvm.zeroext}) | declares @put
// unknown | @put(tensor<2xf32> => @put(tensor<2xf32> {bufferization.access = "read"} | declares @put
// unknown | {bufferization.writable = false} => | %arg1 may be overwritten
// unknown | module => module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32>} | dlti.dl_spec
