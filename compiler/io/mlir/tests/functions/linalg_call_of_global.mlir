#same = affine_map<(i) -> (i)>
memref.global @last : memref<f32> = uninitialized
func.func private @keep(%v: f32) {
  %m = memref.get_global @last : memref<f32>
  memref.store %v, %m[] : memref<f32>
  return
}
func.func @f(%x: memref<2xf32>, %y: memref<2xf32>) {
  linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%x : memref<2xf32>) outs(%y : memref<2xf32>) {
  ^bb0(%a: f32, %b: f32):
    func.call @keep(%a) : (f32) -> ()
    linalg.yield %a : f32
  }
  return
}
// unknown | --convert-linalg-to-loops | in no stated order
