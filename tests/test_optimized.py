"""Correct programs stay quiet when the release build is checked."""

from dataclasses import replace

import pytest

from harness import programs, tool, verdict

CORRECT = [
    replace(program, name=f"optimized/{program.name}")
    for program in programs.programs()
    if program.name.startswith(("libraries/", "kernels/"))
    and not program.marks()
    and not program.directive("status")
]


@pytest.mark.parametrize("program", CORRECT, ids=lambda program: program.name)
def test_optimized(program):
    run = tool.run(program.unpack(), ["--optimized", *program.words()])
    assert not verdict.complaints(program, run), run.stderr[-6000:]
