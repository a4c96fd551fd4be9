func.func @f(%x: memref<2xf32>, %y: memref<2xf32>) {
  %t = memref.alloc() : memref<2xf32>
  memref.copy %x, %t : memref<2xf32> to memref<2xf32>
  affine.for %i = 0 to 2 {
    %v = affine.load %t[%i] : memref<2xf32>
    affine.store %v, %y[%i] : memref<2xf32>
    affine.if affine_set<(i) : (i == 1)>(%i) { memref.dealloc %t : memref<2xf32> }
  }
  return
}
// pass | --lower-affine
// overlap | affine.for %i = 0 to 2 => affine.parallel (%i) = (0) to (2) | frees memory that another iteration uses
