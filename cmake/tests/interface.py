"""interface.py BINARY: prints what scripts can rely on, a line each: flags, names, exit codes and the keys of JSON.

Run it in a folder with the examples and the corpus. release/interface.txt is what it prints for version 0.1.
"""

import json
import re
import subprocess
import sys
import tempfile

COMMANDS = "verify,report,check,prove,shrink,mutants,corpus run,corpus add,corpus list,compile,run,cost,passes"
WRONG = ["--pass-format", "json", "--pass-cmd", "python3 examples/passes/drop_padding_fills.py"]
# The keys of these objects name whatever was met, which depends on what a seed draws.
TALLIES = (".passes", ".layouts", ".obligations", ".families", ".conditions", ".kernels")


def run(*arguments):
    return subprocess.run([sys.argv[1], *arguments], capture_output=True, text=True, check=False)


def keys(value, path=""):
    if isinstance(value, dict):
        for key, member in value.items():
            yield from keys(member, f"{path}.{'*' if path.endswith(TALLIES) else key}")
    elif isinstance(value, list):
        for member in value:
            yield from keys(member, f"{path}[]")
    if path:
        yield path


def lines(out):
    for command in COMMANDS.split(","):
        for line in run(*command.split(), "--help").stdout.splitlines():
            if flags := re.match(r" +(-[-\w]+(?:, *-[-\w]+)*)", line):
                yield from (f"{command} {flag.strip()}" for flag in flags[1].split(","))
    yield from (f"pass {each['name']}" for each in json.loads(run("passes", "--json").stdout)["passes"])
    families = re.search(r"these families:([-\w,\s]+)", run("verify", "--help").stdout)[1].split("--")[0]
    yield from (f"family {name.strip()}" for name in families.split(","))
    pair = ["examples/k_tail.tile", "examples/k_tail_uncleared.tile"]
    trials = {
        "verify": ["verify", "--seed", "1", "--cases", "8", "--out", f"{out}/night"],
        "report": ["report", f"{out}/night", "--out", f"{out}/merged"],
        "verify a wrong rule": ["verify", "--seed", "1", "--cases", "200", "--out", f"{out}/found",
                                "--rule", "examples/forward_copy_in_place.rule"],
        "check": ["check", pair[0]],
        "check a wrong pair": ["check", *pair],
        "check a wrong pass": ["check", "examples/passes/two_clears.tile", *WRONG],
        "check no file": ["check", "missing.tile"],
        "prove": ["prove", "examples/ten_steps.tile", "examples/ten_steps_merged.tile"],
        "prove a wrong pair": ["prove", *pair, "--out", out],
        "prove a rule": ["prove", "examples/extend_fill.rule"],
        "prove a wrong rule": ["prove", "examples/forward_copy_in_place.rule", "--out", out],
        "shrink": ["shrink", *pair, "-o", f"{out}/small.tile"],
        "mutants": ["mutants", "--only", "sim/panel-major-index", "--seeds", "1"],
        "corpus run": ["corpus", "run"],
        "corpus add": ["corpus", "add", pair[0], "--corpus", f"{out}/corpus"],
        "corpus list": ["corpus", "list"],
        "compile": ["compile", "stored/layer.graph", "-o", f"{out}/layer.tile"],
        "run": ["run", "stored/layer.graph", "--check"],
        "cost": ["cost", "stored/layer.graph"],
        "cost --audit": ["cost", "--audit"],
        "passes": ["passes"],
    }
    for name, arguments in trials.items():
        result = run(*arguments, "--json")
        yield f"{name}: exits with {result.returncode}"
        yield from (f"{name}: {key}" for key in sorted(set(keys(json.loads(result.stdout)))))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(*lines(folder), sep="\n")
