"""The types of `--pass-format json`, and a main function that also speaks `--pass-server`."""

import json
import sys
from collections.abc import Callable
from typing import TypedDict


class Span(TypedDict):
    buffer: str
    offset: int
    width: int
    rows: int
    pitch: int


class Buffer(TypedDict):
    text: str
    name: str
    tile: int
    type: str
    shape: list[int]
    padded_shape: list[int]
    bytes: int
    logical_spans: list[Span]
    root: str
    root_offset: int
    root_step: int
    address: int | None


class Port(TypedDict):
    text: str
    name: str
    role: str
    defined_padding: bool
    buffers: list[str]


class Kept(Span):
    text: str


class Step(TypedDict):
    text: str
    op: str
    reads: list[Span]
    writes: list[Span]


class Program(TypedDict):
    version: int
    allowed: list[str]
    header: str
    buffers: list[Buffer]
    inputs: list[Port]
    kept: list[Kept]
    steps: list[Step]
    outputs: list[Port]


def offsets(spans: list[Span]) -> set[int]:
    """The bytes of spans, counted from the start of their buffer."""
    return {
        span["offset"] + row * span["pitch"] + byte
        for span in spans
        for row in range(span["rows"])
        for byte in range(span["width"])
    }


def parse(request: bytes) -> Program:
    if not request.startswith(b"{"):
        sys.exit("this pass reads JSON: give tileproof --pass-format json")
    program: Program = json.loads(request)
    return program


def main(run: Callable[[Program], Program]) -> None:
    """Runs a pass on one program, or with the argument --server on each that comes."""
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    if "--server" not in sys.argv:
        answers.write(json.dumps(run(parse(requests.read()))).encode())
        return
    while length := requests.readline():
        answer = json.dumps(run(parse(requests.read(int(length))))).encode()
        answers.write(b"%d\n%b" % (len(answer), answer))
        answers.flush()
