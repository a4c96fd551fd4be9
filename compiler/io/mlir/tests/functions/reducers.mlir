func.func @f(%x: memref<3xf32>) -> (f32, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %sum = scf.parallel (%i) = (%c0) to (%c3) step (%c1) init (%zero) -> f32 {
    %v = memref.load %x[%i] : memref<3xf32>
    scf.reduce(%v : f32) {
    ^bb0(%a: f32, %b: f32):
      %s = arith.addf %a, %b : f32
      scf.reduce.return %s : f32
    }
  }
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%p = %zero) -> f32 {
    %q = memref.load %x[%i] : memref<3xf32>
    scf.yield %q : f32
  }
  return %sum, %r : f32, f32
}
// pass | addf %a, %b => addf %b, %a
// unknown | scf.for %i = %c0 to %c3 step %c1 iter_args(%p = %zero) => scf.parallel (%i) = (%c0) to (%c3) step (%c1) init (%zero) && scf.yield %q : f32 => scf.reduce(%q : f32) { ^bb0(%a: f32, %b: f32): scf.reduce.return %b : f32 } | may depend on its order
// first | scf.yield %q => %d = arith.subf %p, %q : f32 scf.yield %d
// may-round unknown | scf.for %i = %c0 to %c3 step %c1 iter_args(%p = %zero) => scf.parallel (%i) = (%c0) to (%c3) step (%c1) init (%zero) && %d = arith.subf %p, %q : f32 scf.yield %d : f32 => scf.reduce(%q : f32) { ^bb0(%a: f32, %b: f32): %d = arith.subf %a, %b : f32 scf.reduce.return %d : f32 } | may depend on its order
// first | subf => addf
// unknown | %sum, %r => %sum, %sum | leaves the order of a reduction open
