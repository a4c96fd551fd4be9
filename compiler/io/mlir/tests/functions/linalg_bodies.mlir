func.func @f(%x: memref<3xf32>, %y: memref<2xf32>) {
  %t = memref.alloc() : memref<3xf32>
  memref.copy %x, %t : memref<3xf32> to memref<3xf32>
  %head = memref.subview %x[0] [2] [1] : memref<3xf32> to memref<2xf32, strided<[1]>>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%head : memref<2xf32, strided<[1]>>) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %v = affine.apply affine_map<(i) -> (i + 1)>(%i)
    %next = memref.load %t[%v] : memref<3xf32>
    linalg.yield %next : f32
  }
  return
}
// pass | --convert-linalg-to-parallel-loops
// unknown | load %t => load %x | in no stated order
