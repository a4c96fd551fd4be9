"""A graph: operations on whole tensors, in the order that they run."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tileproof.program import Json, Program, known_fields

Attribute = int | float | str | Sequence[int]


@dataclass(frozen=True)
class Layout:
    """How a value is spread over tiles. What is None gets the default of a graph's text."""

    tiles: Sequence[int] | None = None
    parts: Sequence[Sequence[int]] | None = None
    """For each axis, the extent of each run."""
    order: str = "linear"
    block: Sequence[int] | None = None
    align: Sequence[int] | None = None
    replicas: int = 1


@dataclass(frozen=True, eq=False)
class Op:
    """An operation, such as `Op("transpose", "t", ["x"], {"perm": [1, 0]})`. It is equal only to itself.

    tileproof works out `type`, `scale`, `shape` and `op_class`, and reads back only a source's. So they are empty in an
    operation that a pass has built, and as they were in one that it has changed.
    """

    op: str
    name: str = ""
    """Empty for `repeat`, `next`, `end` and `output`, which have no value."""
    operands: Sequence[str] = ()
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    layout: Layout | None = None
    kernel: str | None = None
    """Of a `call`."""
    trips: int = 0
    """Of a `repeat`."""
    type: str = ""
    """`f16`, `f32` or `f8`."""
    scale: int = 0
    shape: Sequence[int] = ()
    op_class: str = ""

    def integer(self, key: str) -> int:
        """An attribute that is one integer, such as `axis`."""
        value = self.attributes[key]
        if not isinstance(value, int):
            raise TypeError(f"{key} is {value!r}, which is no integer")
        return value

    def integers(self, key: str) -> list[int]:
        """An attribute that is a list, such as `perm`."""
        value = self.attributes[key]
        if isinstance(value, (int, float, str)):
            raise TypeError(f"{key} is {value!r}, which is no list")
        return list(value)

    def with_attributes(self, **changes: Attribute) -> "Op":
        """A copy with these attributes changed."""
        return replace(self, attributes={**self.attributes, **changes})

    @staticmethod
    def from_json(entry: Json) -> "Op":
        layout = entry.get("layout") and Layout(**known_fields(Layout, entry["layout"]))
        own = {"layout": layout, "type": entry.get("type", "").partition(" ")[0], "op_class": entry["class"]}
        return Op(**known_fields(Op, {**entry, **own}))

    def to_json(self) -> Json:
        return {**vars(self), "attributes": dict(self.attributes), "layout": self.layout and vars(self.layout)}


class Graph(Program):
    """A pass edits `operations` in place, or by the methods here. Each of those looks through the whole list."""

    form = "graph"

    def __init__(self, request: Json) -> None:
        super().__init__(request)
        self.operations: list[Op] = [Op.from_json(entry) for entry in request["operations"]]

    def to_json(self) -> Json:
        return {"header": self.header, "operations": [op.to_json() for op in self.operations]}

    def _names(self) -> Collection[str]:
        return {op.name for op in self.operations}

    def __getitem__(self, name: str) -> Op:
        """The operation that makes this value."""
        for op in self.operations:
            if op.name == name:
                return op
        raise KeyError(name)

    def find(self, *words: str) -> list[Op]:
        """The operations of these kinds. The list is a new one, so the graph may be edited while it is walked."""
        return [op for op in self.operations if op.op in words]

    def users(self, name: str) -> list[Op]:
        """The operations that name this value, each once. `output` and `next` are among them."""
        return [op for op in self.operations if name in op.operands]

    def is_output(self, name: str) -> bool:
        """If so, the name is part of the interface, and a pass must keep it."""
        return any(user.op == "output" for user in self.users(name))

    def loop_of(self, op: Op) -> Op | None:
        """The `repeat` of the innermost loop around an operation. An `end` is inside its own loop."""
        opened: list[Op] = []
        for earlier in self.operations[:self.operations.index(op)]:
            if earlier.op == "repeat":
                opened.append(earlier)
            elif earlier.op == "end":
                opened.pop()
        return opened[-1] if opened else None

    def replace(self, old: Op, *new: Op) -> None:
        """Puts any number of operations in the place of one. If one takes over its name, its users need no change."""
        index = self.operations.index(old)
        self.operations[index:index + 1] = new

    def replace_uses(self, old: str, new: str) -> None:
        """Makes operations read `new` in place of `old`. An `output`, and the target of a `next`, stay as they are."""
        for user in self.users(old):
            kept = 1 if user.op in ("output", "next") else 0
            operands = (*user.operands[:kept], *(new if name == old else name for name in user.operands[kept:]))
            if operands != tuple(user.operands):
                self.replace(user, replace(user, operands=operands))

    def remove_if_unused(self, name: str) -> None:
        """Removes a value that nothing names, and then those that only it named. Inputs and parameters stay."""
        waiting = [name]
        while waiting:
            name = waiting.pop()
            if name in self._names() and not self.users(name) and self[name].op not in ("input", "param"):
                waiting += self[name].operands
                self.replace(self[name])
