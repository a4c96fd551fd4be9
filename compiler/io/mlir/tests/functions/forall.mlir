func.func @f(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %r = scf.forall (%i) = (0) to (4) step (2) shared_outs(%o = %y) -> tensor<4xf32> {
    %s = tensor.extract_slice %x[%i] [2] [1] : tensor<4xf32> to tensor<2xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xf32> into tensor<4xf32>
    }
  }
  return %r : tensor<4xf32>
}
// pass | return %r => return %x
// pass | to (4) step (2) => to (3) step (1)
// overlap | %o[%i] => %o[0] | as does another iteration
// overlap | tensor.parallel_insert_slice => tensor.parallel_insert_slice %u into %o[%i] [2] [1] : tensor<2xf32> into tensor<4xf32> tensor.parallel_insert_slice && %s = => %u = arith.constant dense<1.0> : tensor<2xf32> %s =
// first | %x[%i] => %o[1]
// unknown | | reads what another writes
