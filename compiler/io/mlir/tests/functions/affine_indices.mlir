func.func @f(%x: memref<16xf32>, %y: memref<9x4xf32>) {
  affine.for %i = -4 to 5 {
    %a = affine.load %x[%i floordiv 3 + 2] : memref<16xf32>
    %b = affine.load %x[%i ceildiv 3 + 2] : memref<16xf32>
    %c = affine.load %x[%i mod 3] : memref<16xf32>
    affine.store %a, %y[%i + 4, 0] : memref<9x4xf32>
    affine.store %b, %y[%i + 4, 1] : memref<9x4xf32>
    affine.store %c, %y[-%i + 4, 2] : memref<9x4xf32>
    affine.if affine_set<(d0) : (d0 >= 0, d0 mod 2 == 0)>(%i) {
      %p:2 = affine.delinearize_index %i into (3, 2) : index, index
      %q = affine.linearize_index [%p#1, %p#0] by (2, 3) : index
      %m = affine.min affine_map<(d0) -> (d0 * 2, 3)>(%q)
      %d = memref.load %x[%m] : memref<16xf32>
      affine.store %d, %y[%i, 3] : memref<9x4xf32>
    }
  }
  return
}
// pass | --affine-expand-index-ops --lower-affine
// pass | --pass-pipeline=builtin.module(func.func(affine-loop-unroll{unroll-factor=-1},canonicalize))
// pass | --pass-pipeline=builtin.module(func.func(affine-loop-unroll{unroll-factor=2}))
// pass | --affine-loop-normalize
// mismatch | floordiv => ceildiv | %arg1[0, 0] is
// mismatch | == 0 => >= 0 | %arg1[1, 3] is
// bounds | to 5 => to 6 | affine.store at line 6 reaches [9, 0] of the shape 9x4
// unknown | %i mod 3 => %i * 4611686018427387904 | overflows an index
// first | mod 3 => floordiv 3
// unsafe | floordiv 3] => mod 3] | affine.load at line 5 reaches [-2]
