func.func @f(%a: memref<5x7xf16>, %b: memref<7x3xf16>, %c: memref<5x3xf16>) {
  affine.for %i = 0 to 5 {
    affine.for %j = 0 to 3 {
      affine.for %k = 0 to 7 {
        %x = affine.load %a[%i, %k] : memref<5x7xf16>
        %y = affine.load %b[%k, %j] : memref<7x3xf16>
        %z = affine.load %c[%i, %j] : memref<5x3xf16>
        %p = arith.mulf %x, %y : f16
        %s = arith.addf %z, %p : f16
        affine.store %s, %c[%i, %j] : memref<5x3xf16>
      }
    }
  }
  return
}
// pass | --affine-loop-tile=tile-size=2
// pass | --affine-loop-tile=tile-size=2 separate --affine-scalrep --canonicalize --cse
// pass | --pass-pipeline=builtin.module(func.func(affine-loop-unroll-jam,affine-scalrep))
// pass | --affine-parallelize
// pass | --affine-parallelize --lower-affine --scf-parallel-loop-tiling=parallel-loop-tile-sizes=2
// pass | --affine-loop-coalescing
// pass | --lower-affine --scf-for-to-while
// pass | --lower-affine --scf-for-loop-peeling --canonicalize
// pass | --affine-data-copy-generate=generate-dma=false fast-mem-space=0
// pass | --affine-data-copy-generate=generate-dma
// pass | --affine-loop-tile=tile-size=1 --affine-data-copy-generate=generate-dma skip-non-unit-stride-loops=false
// overlap | affine.for %k = 0 to 7 => affine.parallel (%k) = (0) to (7) | which another iteration writes
// mismatch | %a[%i, %k] => %a[%i, 6 - %k] && %b[%k, %j] => %b[6 - %k, %j] | %arg2[
// may-round reals | %a[%i, %k] => %a[%i, 6 - %k] && %b[%k, %j] => %b[6 - %k, %j]
// may-round mismatch | 0 to 7 => 0 to 6 | %arg2[0, 0]
// unknown | --lower-affine --convert-scf-to-cf | cf.br
// tool | mlir-opt-19
// pass | --affine-loop-tile=tile-size=2 separate --affine-parallelize
// pass | --affine-data-copy-generate=generate-dma
