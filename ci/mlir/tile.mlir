// A script for MLIR's transform interpreter: it tiles the outermost loop of each linalg operation by 2, and then by 3
// the next loop of those that have one.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @tile(%op: !transform.any_op {transform.consumed}) {
    transform.sequence %op : !transform.any_op failures(suppress) {
    ^bb0(%whole: !transform.any_op):
      %rows, %outer = transform.structured.tile_using_for %whole tile_sizes [2]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
      %part, %inner = transform.structured.tile_using_for %rows tile_sizes [0, 3]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    }
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %all = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    transform.foreach %all : !transform.any_op {
    ^bb0(%op: !transform.any_op):
      transform.include @tile failures(suppress) (%op) : (!transform.any_op) -> ()
    }
    transform.yield
  }
}
