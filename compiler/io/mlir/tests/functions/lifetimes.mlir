func.func @f(%x: memref<4xf32>, %y: memref<4xf32>) -> memref<4xf32> {
  %t = memref.alloc() : memref<4xf32>
  %r = memref.alloc() : memref<4xf32>
  memref.copy %x, %t : memref<4xf32> to memref<4xf32>
  memref.copy %t, %y : memref<4xf32> to memref<4xf32>
  memref.copy %y, %r : memref<4xf32> to memref<4xf32>
  memref.dealloc %t : memref<4xf32>
  return %r : memref<4xf32>
}
// pass | copy %t, %y => copy %x, %y
// pass | %t = memref.alloc => %t = memref.alloca && memref.dealloc %t : memref<4xf32> =>
// pass | --buffer-results-to-out-params=modify-public-functions
// junk | copy %x, %t => copy %r, %t | %arg1[0] is %arg0[0] before and uninitialised after
// memory | return %r => return %t | func.return at line 8 uses memory after its dealloc
// memory | %r = memref.alloc => %r = memref.alloca | after the end of its scope
// memory | %t = memref.alloc => %t = memref.alloca | not on the heap
// memory | dealloc %t => dealloc %x | %arg0 is freed after and not before
// memory | return => memref.dealloc %t : memref<4xf32> return | a second time
// mismatch | return => memref.copy %y, %t : memref<4xf32> to memref<4xf32> return && copy %x, %t => copy %y, %x && copy %t, %y => copy %x, %y && dealloc %t : memref<4xf32> => copy %x, %t : memref<4xf32> to memref<4xf32> | %arg0[0]
// unknown | return %r => return %y | shares memory
// first | copy %y, %r => copy %r, %r
// unsafe | copy %r, %r => copy %y, %r | result#0[0] is uninitialised
