!any = memref<2xf32, strided<[?], offset: ?>>
func.func private @see(index, index)
func.func @f(%t: tensor<2xf32>, %x: !any) {
  %m:4 = memref.extract_strided_metadata %x : !any -> memref<f32>, index, index, index
  call @see(%m#1, %m#3) : (index, index) -> ()
  return
}
// pass | %t: tensor<2xf32> => %t: !any
// mismatch | %m#1, %m#3 => %m#1, %one && call => %one = arith.constant 1 : index call | operand#1
