"""graph_passes.py NAME [--mended]: a graph pass with one fault, or without it. NAME.graph shows the fault."""

import sys
from dataclasses import replace

from tileproof import Graph, Op, serve


def merge_transposes(graph: Graph, mended: bool) -> None:
    """After source. It composes the permutations in the wrong order."""
    for outer in graph.find("transpose"):
        inner = graph[outer.operands[0]]
        if inner.op != "transpose" or graph.loop_of(inner) is not graph.loop_of(outer):
            continue
        first, second = (inner, outer) if mended else (outer, inner)
        perm = [first.integers("perm")[axis] for axis in second.integers("perm")]
        graph.replace(outer, replace(outer.with_attributes(perm=perm), operands=inner.operands))
        graph.remove_if_unused(inner.name)


def merge_slices(graph: Graph, mended: bool) -> None:
    """After source. It adds the two starts, though the second counts in steps of the first."""
    for outer in graph.find("slice"):
        inner = graph[outer.operands[0]]
        if inner.op != "slice" or graph.loop_of(inner) is not graph.loop_of(outer):
            continue
        start, stop, step = [], [], []
        for axis, extent in enumerate(outer.shape):
            stride = inner.integers("step")[axis]
            start.append(inner.integers("start")[axis] + outer.integers("start")[axis] * (stride if mended else 1))
            step.append(stride * outer.integers("step")[axis] if extent > 1 else 1)
            stop.append(start[-1] + (extent - 1) * step[-1] + (1 if step[-1] > 0 else -1))
        graph.replace(outer, replace(outer.with_attributes(start=start, stop=stop, step=step), operands=inner.operands))
        graph.remove_if_unused(inner.name)


def drop_whole_slices(graph: Graph, mended: bool) -> None:
    """After source. A slice that keeps the shape may still reverse an axis."""
    for cut in graph.find("slice"):
        reverses = any(step < 0 and extent > 1 for step, extent in zip(cut.integers("step"), cut.shape))
        if cut.shape == graph[cut.operands[0]].shape and not (mended and reverses):
            graph.replace(cut, replace(cut, op="copy", attributes={}))


def unroll_loops(graph: Graph, mended: bool) -> None:
    """After source. It does each `next` in turn, where they take effect together."""
    for loop in graph.find("repeat"):
        begin = graph.operations.index(loop)
        end = next(index for index, op in enumerate(graph.operations) if index > begin and op.op == "end")
        body = graph.operations[begin + 1:end]
        if any(op.op in ("repeat", "each") for op in body):
            continue
        carries = [op for op in body if op.op == "carry"]
        now = {op.name: op.operands[0] for op in carries}
        unrolled = []
        for _ in range(loop.trips):
            for op in (op for op in body if op.op not in ("carry", "next")):
                operands = [now.get(name, name) for name in op.operands]
                now[op.name] = graph.fresh_name(op.name)
                unrolled.append(replace(op, name=now[op.name], operands=operands))
            seen = dict(now) if mended else now
            for carried, value in (op.operands for op in body if op.op == "next"):
                now[carried] = seen.get(value, value)
        graph.operations[begin:end + 1] = unrolled + [Op("copy", op.name, [now[op.name]]) for op in carries]


def bypass_copies(graph: Graph, mended: bool) -> None:
    """After plan. Only a move takes its operand in any layout, so the result is no longer planned."""
    for name in [op.name for op in graph.find("copy")]:
        copy = graph[name]
        takers = ("move",) if mended else ("move", "elementwise", "row", "sum")
        if all(user.op_class in takers for user in graph.users(name)):
            graph.replace_uses(name, copy.operands[0])
            graph.remove_if_unused(name)


def single_stage_sums(graph: Graph, mended: bool) -> None:
    """After plan. It builds the sum anew with every seed 0, which changes the order of the additions."""
    for total in graph.find("sum"):
        terms = graph[total.operands[0]].shape[total.integer("axis")]
        seeds = total.integers("seeds")
        if 1 < terms <= 8:
            graph.replace(total, total.with_attributes(stage=terms - 1, seeds=seeds if mended else [0] * len(seeds)))


if __name__ == "__main__":
    chosen = globals()[sys.argv[1]]
    serve(Graph, lambda graph: chosen(graph, "--mended" in sys.argv))
