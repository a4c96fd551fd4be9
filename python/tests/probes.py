"""probes.py NAME: passes that hold the module to tileproof, and to naive oracles, on the programs of a campaign."""

import itertools
import math
import sys
from dataclasses import replace

from tileproof import Buffer, Copy, End, Graph, Kernel, Liveness, Repeat, Span, TileProgram, serve

MOST_BYTES = 20_000


class Probed(TileProgram):
    """With what tileproof said of it."""

    def __init__(self, request):
        super().__init__(request)
        self.request = request
        self.entries = {entry["name"]: entry for entry in request["buffers"]}

    def naive_bytes(self, spans, trip):
        found = set()
        for span in spans:
            entry = self.entries[span.buffer]
            if entry["address"] is None:
                memory, base = entry["root"], entry["root_offset"]
            else:
                memory, base = entry["tile"], entry["address"] - self.machine.sram_begin
            base += span.offset + trip * entry["root_step"]
            for row in range(span.rows):
                found.update((memory, base + row * span.pitch + byte) for byte in range(span.width))
        return found

    def executed(self, index=0, trip=None):
        """Each step that runs from `index` to the end of its loop, with the iteration of the outermost loop."""
        while index < len(self.steps) and not isinstance(self.steps[index], End):
            step = self.steps[index]
            if isinstance(step, Repeat):
                for each in range(step.trips):
                    yield from self.executed(index + 1, each if trip is None else trip)
                index = next(loop for loop in self.loops() if loop.start == index).stop
            else:
                yield index, trip or 0
                index += 1


def accesses(program):
    for step, entry in zip(program.steps, program.request["steps"]):
        assert [span.to_json() for span in program.reads(step)] == entry["reads"], step
        assert [span.to_json() for span in program.writes(step)] == entry["writes"], step
        if isinstance(step, Kernel):
            assert program.bytes_of(program.reads(step)) <= program.bytes_of(program.reads(replace(step)))
    assert all(buffer.bytes == program.entries[name]["bytes"] for name, buffer in program.buffers.items())


def is_small(program):
    """The naive oracles visit each byte of each step on each iteration."""
    size = sum(buffer.bytes for buffer in program.buffers.values())
    trips = math.prod(step.trips for step in program.steps if isinstance(step, Repeat))
    touched = sum(span.rows * span.width for step in program.steps
                  for span in program.reads(step) + program.writes(step))
    return size <= MOST_BYTES and touched * trips <= MOST_BYTES


def aliasing(program):
    if not is_small(program):
        return
    touched = {}
    for index, trip in program.executed():
        for span in program.reads(program.steps[index]) + program.writes(program.steps[index]):
            touched.setdefault(span, set()).update(program.naive_bytes([span], trip))
    for span, naive in touched.items():
        assert set(program.bytes_of([span], trips=1)) == program.naive_bytes([span], 0), span
        assert naive <= set(program.bytes_of([span])), span
    for one, other in itertools.islice(itertools.combinations(touched, 2), 300):
        shared = bool(touched[one] & touched[other])
        is_exact = not program.moves(one) and not program.moves(other)
        assert program.overlap(one, other) == shared or not (shared or is_exact), (one, other)


def liveness(program):
    if not is_small(program):
        return
    live = program.naive_bytes(program.observed(), 0)
    needed = {}
    for index, trip in reversed(list(program.executed())):
        written = program.naive_bytes(program.writes(program.steps[index]), trip)
        needed.setdefault(index, set()).update(written & live)
        live = live - written | program.naive_bytes(program.reads(program.steps[index]), trip)
    analysis = Liveness(program)
    is_exact = not any(buffer.root_step for buffer in program.buffers.values())
    for index, naive in needed.items():
        found = {byte for span in program.writes(program.steps[index]) for byte in analysis.live_after(index, span)}
        assert found == naive if is_exact else found >= naive, program.steps[index]


def drop_dead_steps(program):
    analysis = Liveness(program)
    program.steps = [step for index, step in enumerate(program.steps) if not analysis.is_dead(index)]


def swap_independent_steps(program):
    steps = program.steps
    for index in range(0, len(steps) - 1, 2):
        pair = steps[index:index + 2]
        if not any(isinstance(step, (Repeat, End)) for step in pair) and not program.conflict(*pair):
            steps[index:index + 2] = reversed(pair)


def copy_through_scratch(program):
    for index, step in enumerate(program.steps):
        if isinstance(step, Copy) and not step.to.is_empty and not program.is_placed:
            size = step.to.rows * step.to.width
            tile = program.buffers[step.to.buffer].tile
            scratch = program.add_buffer(Buffer(program.fresh_name(step.to.buffer), tile, "f16", [math.ceil(size / 2)]))
            span = Span(scratch.name, 0, step.to.width, step.to.rows)
            program.steps[index:index + 1] = [Copy(span, step.source), Copy(step.to, span)]
            return


def respell_tiles(program):
    """Steps always go back as fields, and so does a buffer that has been replaced."""
    for name, buffer in program.buffers.items():
        if buffer.root is None or f" of={buffer.root} " in buffer.text:
            program.buffers[name] = replace(buffer)


def respell_graph(graph):
    """Operations always go back as fields."""


if __name__ == "__main__":
    serve(Graph if sys.argv[1] == "respell_graph" else Probed, globals()[sys.argv[1]])
