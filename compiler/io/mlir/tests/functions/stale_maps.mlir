func.func @f(%image: tensor<1x7x1xf32>, %taps: tensor<2x1x1xf32>, %init: tensor<1x3x1xf32>) -> tensor<1x3x1xf32> {
  %r = linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>, dilations = dense<1> : tensor<1xi64>,
    linalg.memoized_indexing_maps = [affine_map<(n, w, f, k, c) -> (n, w * 2 + k, c)>,
      affine_map<(n, w, f, k, c) -> (k, c, f)>, affine_map<(n, w, f, k, c) -> (n, w, f)>]}
    ins(%image, %taps : tensor<1x7x1xf32>, tensor<2x1x1xf32>) outs(%init : tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
  return %r : tensor<1x3x1xf32>
}
// pass | --linalg-generalize-named-ops
// unknown | dense<2> => dense<1> | other maps
// unknown | dilations = dense<1> => dilations = dense<2> | other maps
