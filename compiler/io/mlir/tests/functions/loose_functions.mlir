func.func @f(%x: f32) -> (f32, i1) {
  %root = math.sqrt %x fastmath<afn> : f32
  %always = arith.cmpf true, %x, %x : f32
  return %root, %always : f32, i1
}
// unknown | fastmath<afn> => && return %root => %c = arith.constant 1.0000001 : f32 %near = arith.mulf %root, %c : f32 return %near | afn
// unknown | %x, %x : => %x, %x fastmath<nnan> : | poison
// first | fastmath<afn> => fastmath<contract>
// mismatch | return %root => return %x
