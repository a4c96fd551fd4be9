"""A tile program, and which real bytes its spans are."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from tileproof.program import Json, Program, known_fields
from tileproof.spans import ByteSet, Memory, Span, repeated
from tileproof.steps import Call, Copy, End, Exchange, Fill, Kernel, Repeat, Step
from tileproof.steps import spans_json, spans_of, step_from_json, step_to_json

ELEMENT_BYTES = {"f8": 1, "f16": 2, "f32": 4}


@dataclass(frozen=True)
class Buffer:
    """A buffer or, if it has a `root`, a view of that buffer."""

    name: str
    tile: int
    type: str
    """`f16`, `f32` or `f8`."""
    shape: Sequence[int]
    padded_shape: Sequence[int] | None = None
    order: str = "linear"
    block: Sequence[int] | None = None
    scale: int = 0
    address: int | None = None
    root: str | None = None
    root_offset: int = 0
    root_step: int = 0
    """Added to the offset on each iteration of the outermost loop."""
    logical_spans: Sequence[Span] = field(default=(), init=False, compare=False, repr=False)
    """All but padding and slack. A buffer that a pass has built or changed has none, and no `text`."""
    text: str | None = field(default=None, init=False, compare=False, repr=False)

    @property
    def whole(self) -> Span:
        """Its elements and its padding."""
        return Span(self.name, 0, math.prod(self.padded_shape or self.shape) * ELEMENT_BYTES[self.type])

    @property
    def bytes(self) -> int:
        """The size that spans may address, which includes the slack."""
        return -(-self.whole.width // 8) * 8

    @staticmethod
    def from_json(entry: Json) -> "Buffer":
        key = (entry["text"], entry["tile"], entry["address"], entry["root"], entry["root_offset"], entry["root_step"])
        if key not in RECENT_BUFFERS:
            if len(RECENT_BUFFERS) == 1000:
                RECENT_BUFFERS.clear()
            root = None if entry["root"] == entry["name"] else entry["root"]
            buffer = Buffer(**known_fields(Buffer, {**entry, "type": entry["type"].split()[0], "root": root}))
            vars(buffer).update(logical_spans=spans_of(entry["logical_spans"]), text=entry["text"])
            RECENT_BUFFERS[key] = buffer
        return RECENT_BUFFERS[key]

    def to_json(self) -> Json | str:
        return self.text or {key: value for key, value in vars(self).items() if key != "logical_spans"}


RECENT_BUFFERS: dict[object, Buffer] = {}
"""One program of a campaign is mostly an edit of the last, and making its buffers takes longer than a small pass."""


@dataclass(frozen=True)
class Port:
    """An input, parameter or output. tileproof reads back only its `text`."""

    text: str
    name: str
    role: str
    defined_padding: bool
    buffers: Sequence[str]
    padding: str | None = None


class TileProgram(Program):
    """A pass edits its lists, and `buffers`, in place."""

    form = "tile"

    def __init__(self, request: Json) -> None:
        super().__init__(request)
        self.buffers: dict[str, Buffer] = {entry["name"]: Buffer.from_json(entry) for entry in request["buffers"]}
        self.inputs: list[Port] = [Port(**known_fields(Port, entry)) for entry in request["inputs"]]
        self.kept: list[Span] = list(spans_of(request["kept"]))
        self.steps: list[Step] = [step_from_json(entry) for entry in request["steps"]]
        self.outputs: list[Port] = [Port(**known_fields(Port, entry)) for entry in request["outputs"]]

    def to_json(self) -> Json:
        return {
            "header": self.header,
            "buffers": [buffer.to_json() for buffer in self.buffers.values()],
            "inputs": [port.text for port in self.inputs],
            "kept": spans_json(self.kept),
            "steps": [step_to_json(step) for step in self.steps],
            "outputs": [port.text for port in self.outputs],
        }

    def _names(self) -> Collection[str]:
        return self.buffers.keys() | {port.name for port in self.inputs + self.outputs}

    @property
    def is_placed(self) -> bool:
        """Whether the buffers have addresses."""
        return bool(self.buffers) and next(iter(self.buffers.values())).address is not None

    def add_buffer(self, buffer: Buffer) -> Buffer:
        """Declares the buffer, whose name must be free, and returns it."""
        if buffer.name in self.buffers:
            raise ValueError(f"there is a buffer '{buffer.name}' already; fresh_name gives a name that is free")
        self.buffers[buffer.name] = buffer
        return buffer

    def assume(self, assumption: str) -> bool:
        """Makes the program assume `finite_values` or `finite_scratch`. False if it does not, and may not."""
        line = f"assume {assumption}"
        if assumption in self.allowed and line not in self.header.splitlines():
            self.header += f"\n{line}"
        return line in self.header.splitlines()

    def reads(self, step: Step) -> list[Span]:
        """The spans that are not empty. A kernel that a pass has built is taken to read its operands' padding."""
        spans: Sequence[Span] = ()
        match step:
            case Copy():
                spans = [step.source]
            case Exchange():
                spans = [send.source for send in step.sends]
            case Call():
                spans = step.sources
            case Kernel():
                names = [*step.operands, step.result] if step.accumulate else step.operands
                spans = step.known_reads or [self.buffers[name].whole for name in names]
        return [span for span in spans if not span.is_empty]

    def writes(self, step: Step) -> list[Span]:
        """The spans that are not empty."""
        spans: Sequence[Span] = ()
        match step:
            case Fill() | Copy():
                spans = [step.to]
            case Exchange():
                spans = [span for send in step.sends for span in send.to]
            case Call():
                spans = step.to
            case Kernel():
                spans = [self.buffers[step.result].whole]
        return [span for span in spans if not span.is_empty]

    def observed(self) -> list[Span]:
        """What must be right after the last step: outputs and the padding that they promise, parameters, kept bytes."""
        spans = list(self.kept)
        for port in self.outputs + [port for port in self.inputs if port.role == "param"]:
            for buffer in (self.buffers[name] for name in port.buffers):
                spans += [buffer.whole] if port.defined_padding else buffer.logical_spans or [buffer.whole]
        return spans

    def loops(self) -> list[range]:
        """For each loop, the indices from its `Repeat` to its `End`, both included. An outer loop comes first."""
        opened, found = [], []
        for index, step in enumerate(self.steps):
            if isinstance(step, Repeat):
                opened.append(index)
            elif isinstance(step, End):
                found.append(range(opened.pop(), index + 1))
        return sorted(found, key=lambda loop: loop.start)

    def moves(self, span: Span) -> bool:
        """Whether it is in a view that steps with the outermost loop."""
        return self._resolve(span.buffer)[2] != 0

    def bytes_of(self, spans: Iterable[Span], trips: int | None = None) -> ByteSet:
        """The real bytes of the spans, through views and addresses.

        A view that steps counts wherever it lies on the first `trips` iterations: by default, those of the longest
        loop. Outside loops it lies as on the first.
        """
        masks: dict[Memory, int] = {}
        for span in spans:
            if span.is_empty:
                continue
            root, offset, step = self._resolve(span.buffer)
            mask = repeated((1 << span.width) - 1, span.rows, span.pitch)
            offset += span.offset
            if step != 0:
                if trips is None:
                    trips = max((each.trips for each in self.steps if isinstance(each, Repeat)), default=1)
                # On later iterations it has left its root, so the program cannot be using it.
                mask = repeated(mask, min(trips, root.bytes // step + 1), step)
            mask = (mask << offset) & ((1 << root.bytes) - 1)
            memory: Memory = root.name
            if root.address is not None:
                memory, mask = root.tile, mask << (root.address - self.machine.sram_begin)
            masks[memory] = masks.get(memory, 0) | mask
        return ByteSet(masks)

    def overlap(self, one: Span, other: Span) -> bool:
        """Whether two spans may share a byte, on the same iteration or on different ones."""
        return bool(self.bytes_of([one]) & self.bytes_of([other]))

    def conflict(self, one: Step, other: Step) -> bool:
        """Whether either step may write a byte that the other reads or writes, so that their order matters."""
        return any(self.bytes_of(self.writes(first)) & self.bytes_of(self.reads(second) + self.writes(second))
                   for first, second in ((one, other), (other, one)))

    def _resolve(self, name: str) -> tuple[Buffer, int, int]:
        """The root, the offset in it, and the step. A view that a pass has added may be of another view."""
        buffer, offset, step = self.buffers[name], 0, 0
        while buffer.root not in (None, buffer.name):
            offset, step = offset + buffer.root_offset, step + buffer.root_step
            buffer = self.buffers[buffer.root or ""]
        return buffer, offset, step
