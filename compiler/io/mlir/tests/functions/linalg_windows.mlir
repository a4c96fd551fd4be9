func.func @f(%x: memref<1x2x7xf32>, %w: memref<2x2xf32>, %k: memref<2xf32>, %y: memref<1x2x3xf32>) {
  linalg.depthwise_conv_1d_ncw_cw {strides = dense<2> : vector<1xi64>, dilations = dense<1> : vector<1xi64>}
      ins(%x, %w : memref<1x2x7xf32>, memref<2x2xf32>) outs(%y : memref<1x2x3xf32>)
  linalg.pooling_ncw_sum {strides = dense<1> : vector<1xi64>, dilations = dense<3> : vector<1xi64>}
      ins(%x, %k : memref<1x2x7xf32>, memref<2xf32>) outs(%y : memref<1x2x3xf32>)
  return
}
// pass | --convert-linalg-to-loops
// mismatch | dense<2> => dense<1>
// mismatch | dense<3> => dense<2>
// tool | mlir-opt-19
// pass | --convert-linalg-to-loops
