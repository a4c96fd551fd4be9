#!/usr/bin/env python3
"""Runs a function natively, before and after some passes, with MLIR's own runner and none of tileproof.

    ci/mlir/confirm.py FILE.mlir mlir-opt-22 --affine-loop-fusion

Each argument holds distinct values, and memory from malloc a pattern. An external function prints what it is given.
Exits with 0 if the two sides differ, 1 if they agree, and 2 if one of them cannot be run.
"""

import glob
import itertools
import math
import os
import re
import subprocess
import sys
import tempfile
from typing import Iterator

TYPE = r"(?:tensor|memref)<(?:[^<>]|<[^<>]*>)*>|f16|f32"

# Bufferization takes none of these three operations in every version.
DECOMPOSE = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %pack = transform.structured.match ops{["DIALECT.pack"]} in %root : (ANY) -> OP(pack)
    transform.structured.lower_pack %pack : (OP(pack)) -> (!transform.op<"tensor.pad">,
      !transform.op<"tensor.expand_shape">, !transform.op<"linalg.transpose">)
    %unpack = transform.structured.match ops{["DIALECT.unpack"]} in %root : (ANY) -> OP(unpack)
    transform.structured.lower_unpack %unpack : (OP(unpack)) -> (!transform.op<"tensor.empty">,
      !transform.op<"linalg.transpose">, !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)
    %functions = transform.structured.match ops{["func.func"]} in %root : (ANY) -> ANY
    transform.apply_patterns to %functions { transform.apply_patterns.tensor.decompose_concat } : ANY
    transform.yield
  }
}"""

BUFFERIZE = ["--one-shot-bufferize=bufferize-function-boundaries copy-before-write allow-return-allocs-from-loops"]
LOWER = """--convert-bufferization-to-memref --convert-linalg-to-loops --scf-forall-to-for --lower-affine
    --expand-strided-metadata --lower-affine --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm
    --reconcile-unrealized-casts""".split()


class CannotRun(Exception):
    pass


def output_of(command: list[str], text: str = "") -> str:
    # A runner whose heap has been damaged may never end.
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False, timeout=60)
    if done.returncode != 0:
        raise CannotRun(f"{command[0]} exited with {done.returncode}:\n{done.stderr[:2000]}")
    return done.stdout


def shape_of(kind: str) -> list[int]:
    return [int(extent) for extent in re.findall(r"(\d+)x", kind.split(",")[0])]


def element_of(kind: str) -> str:
    return "f16" if "f16" in kind else "f32"


class Body:
    """Straight-line code that makes and prints values."""

    def __init__(self, first_number: int) -> None:
        self.lines: list[str] = []
        self.numbers = (f"{number}.5" for number in itertools.count(first_number))

    def define(self, text: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def positions(self, kind: str) -> Iterator[str]:
        for position in itertools.product(*map(range, shape_of(kind))):
            yield "[" + ", ".join([self.define(f"arith.constant {index} : index") for index in position]) + "]"

    def number(self, kind: str) -> str:
        return self.define(f"arith.constant {next(self.numbers)} : {element_of(kind)}")

    def overwrite(self, name: str, kind: str) -> None:
        for position in self.positions(kind):
            self.lines.append(f"memref.store {self.number(kind)}, {name}{position} : {kind}")

    def make(self, kind: str) -> str:
        if kind.startswith("tensor"):
            elements = ", ".join([self.number(kind) for _ in range(math.prod(shape_of(kind)))])
            return self.define(f"tensor.from_elements {elements} : {kind}")
        if not kind.startswith("memref"):
            return self.number(kind)
        dense = kind.split(",")[0].rstrip(">") + ">"
        name = self.define(f"memref.alloc() : {dense}")
        self.overwrite(name, dense)
        return name if dense == kind else self.define(f"memref.cast {name} : {dense} to {kind}")

    def show(self, name: str, kind: str) -> None:
        reading = "tensor.extract" if kind.startswith("tensor") else "memref.load"
        for position in self.positions(kind):
            value = self.define(f"{reading} {name}{position} : {kind}") if "<" in kind else name
            if element_of(kind) == "f16":
                value = self.define(f"arith.extf {value} : f16 to f32")
            self.lines.append(f"vector.print {value} : f32")

    def function(self, head: str, returned: str = "") -> str:
        return f"func.func {head} {{\n" + "\n".join(self.lines) + f"\nreturn {returned}\n}}\n"


def signature(module: str) -> tuple[str, list[str], list[str]]:
    """The name, arguments and results of the first public function."""
    found = re.search(r"func\.func (@\w+)\((.*?)\)(?: -> (.*))? \{$", module, re.MULTILINE)
    if not found:
        raise CannotRun("there is no public function")
    return found[1], re.findall(TYPE, found[2]), re.findall(TYPE, found[3] or "")


def stub(declaration: re.Match[str]) -> str:
    arguments, results = re.findall(TYPE, declaration[2]), re.findall(TYPE, declaration[3] or "")
    body = Body(500)
    for index, kind in enumerate(arguments):
        body.show(f"%a{index}", kind)
        if kind.startswith("memref"):
            body.overwrite(f"%a{index}", kind)
    returned = ", ".join([body.make(kind) for kind in results]) + " : " + ", ".join(results) if results else ""
    parameters = ", ".join(f"%a{index}: {kind}" for index, kind in enumerate(arguments))
    return body.function(f"private {declaration[1]}({parameters}) -> ({', '.join(results)})", returned)


def with_main(module: str, original: str) -> str:
    """It prints the results, and then each argument that is a memref in the original."""
    name, arguments, results = signature(module)
    body = Body(1)
    values = [body.make(kind) for kind in arguments]
    call = f"func.call {name}({', '.join(values)}) : ({', '.join(arguments)}) -> ({', '.join(results)})"
    body.lines.append(f"%r:{len(results)} = {call}" if results else call)
    for index, kind in enumerate(results):
        body.show(f"%r#{index}", kind)
    for value, kind, was in zip(values, arguments, signature(original)[1]):
        if was.startswith("memref"):
            body.show(value, kind)
    module = re.sub(r"func\.func private (@\w+)\((.*?)\)(?: -> (.*[^{\n]))?$", stub, module, flags=re.MULTILINE)
    return module[: module.rindex("}")] + body.function("@main()") + "}\n"


def run(module: str, tool: str, version: int) -> list[str]:
    # The host has one memory space.
    module = re.sub(r"(f16|f32|>), \d+>", r"\1>", module)
    if re.search(r"\.(pack|unpack|concat) ", module):
        script = re.sub(r"OP\((\w+)\)", r'!transform.op<"DIALECT.\1">', DECOMPOSE).replace("ANY", "!transform.any_op")
        with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
            file.write(script.replace("DIALECT", "linalg" if version >= 21 else "tensor"))
            file.flush()
            preload = f"--transform-preload-library=transform-library-paths={file.name}"
            module = output_of([tool, preload, "--transform-interpreter"], module)
    lowered = output_of([tool, *(BUFFERIZE if "tensor<" in module else []), *LOWER], module)
    runner = tool.replace("mlir-opt", "mlir-runner" if version >= 20 else "mlir-cpu-runner")
    # It only prints and copies, so that of any version serves.
    libraries = [os.environ.get("MLIR_C_RUNNER_UTILS"), *glob.glob("/usr/lib/llvm-*/lib/libmlir_c_runner_utils.so*")]
    library = next(filter(None, libraries), None)
    if not library:
        raise CannotRun("there is no libmlir_c_runner_utils.so; MLIR_C_RUNNER_UTILS names it")
    junk = ["env", "MALLOC_PERTURB_=165", "GLIBC_TUNABLES=glibc.malloc.tcache_count=0"]
    return output_of([*junk, runner, "-O0", "--entry-point-result=void", f"--shared-libs={library}"], lowered).split()


def main() -> int:
    if len(sys.argv) < 4:
        print(__doc__, file=sys.stderr)
        return 2
    path, tool, *passes = sys.argv[1:]
    try:
        said = re.search(r"LLVM version (\d+)", output_of([tool, "--version"]))
        reading = [tool, path, "--mlir-print-local-scope"]
        before, after = output_of(reading), output_of(reading + passes)
        was, now = (run(with_main(side, before), tool, int(said[1]) if said else 22) for side in (before, after))
    except (CannotRun, OSError, subprocess.TimeoutExpired) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print("before:", *was)
    print("after: ", *now)
    print("They agree." if was == now else "They differ.")
    return int(was == now)


if __name__ == "__main__":
    sys.exit(main())
