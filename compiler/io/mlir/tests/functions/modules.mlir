module {
  module @inner {
    func.func @f(%x: f32) -> f32 {
      %r = arith.negf %x : f32
      return %r : f32
    }
  }
}
// pass | module { => module @outer { module attributes {transform.with_named_sequence} {}
// mismatch | arith.negf => math.absf
// unknown | @inner => @other | another module
// unknown | @inner => @inner attributes {sym_visibility = "private"} | another module
// unknown | module @inner => module {} module @inner attributes {llvm.data_layout = "E"} | another module
// unknown | module { => module attributes {any.name = #dlti.dl_spec<index = 32>} { | gives index a size
