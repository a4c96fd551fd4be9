memref.global "private" @count : memref<f32> = dense<1.0>
memref.global constant @table : memref<2xf32> = dense<[2.0, 3.0]>
memref.global "private" constant @own : memref<2xf32> = dense<4.0>
memref.global "private" @unused : memref<f32> = uninitialized
func.func @f() -> (f32, memref<2xf32>) {
  %g = memref.get_global @count : memref<f32>
  %v = memref.load %g[] : memref<f32>
  %own = memref.get_global @own : memref<2xf32>
  %copy = memref.alloc() : memref<2xf32>
  memref.copy %own, %copy : memref<2xf32> to memref<2xf32>
  return %v, %copy : f32, memref<2xf32>
}
// pass | --symbol-dce
// unknown | dense<1.0> => dense<5.0> | @count differs in its attribute initial_value
// unknown | "private" @count => "private" constant @count | @count differs in its attribute constant
// unknown | 3.0] => 5.0] | @table differs
// unknown | @table => @other | @table is gone
// mismatch | dense<4.0> => dense<5.0> | result#1[0] is 4 before and 5 after
// unknown | %v, %copy => %v, %own | shares memory
// unknown | constant @table => "private" constant @table | @table is no longer public
// first | dense<[2.0, 3.0]> => dense_resource<blob>
// unknown | --symbol-dce | in a resource
