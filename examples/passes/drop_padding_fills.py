"""Wrong, for docs/tutorial.md: padding holds no values, so why clear it?"""

from tile_json import Program, Step, main, offsets


def drop_padding_fills(program: Program) -> Program:
    buffers = {buffer["name"]: buffer for buffer in program["buffers"]}

    def clears_only_padding(step: Step) -> bool:
        return step["op"] == "fill" and not any(
            offsets([span]) & offsets(buffers[span["buffer"]]["logical_spans"]) for span in step["writes"]
        )

    program["steps"] = [step for step in program["steps"] if not clears_only_padding(step)]
    return program


if __name__ == "__main__":
    main(drop_padding_fills)
