#same = affine_map<(i) -> (i)>
func.func private @keep(%v: f32, %m: memref<f32>) {
  memref.store %v, %m[] : memref<f32>
  return
}
func.func @f(%x: memref<2xf32>, %y: memref<2xf32>, %z: memref<2xf32>, %last: memref<f32>) {
  linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel"]}
      ins(%x : memref<2xf32>) outs(%y, %z : memref<2xf32>, memref<2xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32):
    linalg.yield %a, %a : f32, f32
  }
  return
}
// pass | --convert-linalg-to-loops
// first | linalg.yield => func.call @keep(%a, %last) : (f32, memref<f32>) -> () linalg.yield
// unknown | --convert-linalg-to-loops | in no stated order
// first | func.call @keep(%a, %last) : (f32, memref<f32>) -> () => linalg.fill ins(%a : f32) outs(%last : memref<f32>)
// unknown | --symbol-dce | in no stated order
// first | linalg.fill ins(%a : f32) outs(%last : memref<f32>) => && %z: memref<2xf32> => %w: memref<3xf32> && %y: memref<2xf32>, => && linalg.generic => %y = memref.subview %w[0] [2] [1] : memref<3xf32> to memref<2xf32, strided<[1]>> %z = memref.subview %w[1] [2] [1] : memref<3xf32> to memref<2xf32, strided<[1], offset: 1>> linalg.generic && memref<2xf32>, memref<2xf32>) => memref<2xf32, strided<[1]>>, memref<2xf32, strided<[1], offset: 1>>)
// unknown | --convert-linalg-to-loops | the order of the elements counts
