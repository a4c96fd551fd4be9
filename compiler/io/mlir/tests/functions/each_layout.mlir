!any = memref<2x2xf32, strided<[?, ?], offset: ?>>
func.func @f(%x: !any, %y: !any, %z: !any, %w: memref<2x2xf32, strided<[2, ?]>>) -> f32 {
  %a:6 = memref.extract_strided_metadata %x : !any -> memref<f32>, index, index, index, index, index
  %c:6 = memref.extract_strided_metadata %z : !any -> memref<f32>, index, index, index, index, index
  %v = memref.reinterpret_cast %c#0 to offset: [%c#1], sizes: [2, 2], strides: [%c#4, %c#5] : memref<f32> to !any
  %r = affine.load %v[1, 1] : !any
  return %r : f32
}
// pass | load %v => load %z
// bounds | [%c#4, %c#5] => [%a#4, %a#5] | of %arg0
// operands | return => %d = memref.cast %w : memref<2x2xf32, strided<[2, ?]>> to memref<2x2xf32> return
// first | return => %d = memref.cast %y : !any to memref<2x2xf32, strided<[?, 1], offset: ?>> return
// pass | load %v => load %z
// operands | cast %y => cast %x | stride 1 of %arg0
// operands | strided<[?, 1] => strided<[2, 1] | stride 0 of %arg1
// first | strided<[?, 1] => strided<[8, 1]
// unknown | load %v => load %z | if each ? of a layout is dense
