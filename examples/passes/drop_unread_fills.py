"""Right: drops the fills whose bytes neither a step nor the host ever looks at."""

from collections import defaultdict
from collections.abc import Iterator

from tile_json import Buffer, Program, Span, Step, main

# Where bytes really lie: a root buffer, or once placed a tile's SRAM; then the first byte, and one past the last.
Range = tuple[str | int, int, int]


def whole(buffer: Buffer) -> Span:
    return {"buffer": buffer["name"], "offset": 0, "width": buffer["bytes"], "rows": 1, "pitch": buffer["bytes"]}


def ranges(span: Span, buffers: dict[str, Buffer]) -> Iterator[Range]:
    buffer = buffers[span["buffer"]]
    if buffer["root_step"] != 0:
        # The view moves with each trip of a loop, so it may be anywhere in its root.
        buffer = buffers[buffer["root"]]
        span = whole(buffer)
    address = buffer["address"]
    memory = buffer["root"] if address is None else buffer["tile"]
    base = buffer["root_offset"] if address is None else address
    for row in range(span["rows"]):
        begin = base + span["offset"] + row * span["pitch"]
        yield memory, begin, begin + span["width"]


def observed_spans(program: Program, buffers: dict[str, Buffer]) -> Iterator[Span]:
    for step in program["steps"]:
        yield from step["reads"]
    yield from program["kept"]
    # A parameter must end as it began, padding included.
    for port in program["outputs"] + [port for port in program["inputs"] if port["role"] == "param"]:
        for name in port["buffers"]:
            yield from [whole(buffers[name])] if port["defined_padding"] else buffers[name]["logical_spans"]


def drop_unread_fills(program: Program) -> Program:
    buffers = {buffer["name"]: buffer for buffer in program["buffers"]}
    observed: defaultdict[str | int, list[tuple[int, int]]] = defaultdict(list)
    for span in observed_spans(program, buffers):
        for memory, begin, end in ranges(span, buffers):
            observed[memory].append((begin, end))

    def is_unread_fill(step: Step) -> bool:
        return step["op"] == "fill" and not any(
            begin < other_end and other_begin < end
            for span in step["writes"]
            for memory, begin, end in ranges(span, buffers)
            for other_begin, other_end in observed[memory]
        )

    program["steps"] = [step for step in program["steps"] if not is_unread_fill(step)]
    return program


if __name__ == "__main__":
    main(drop_unread_fills)
