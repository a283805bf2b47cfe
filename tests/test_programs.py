"""Runs tests/programs and the examples on the rule pages."""

import pytest

from harness import programs, tool, verdict


@pytest.mark.parametrize(
    "program", programs.programs() + programs.rule_examples(), ids=lambda program: program.name
)
def test_program(program):
    assert program.files, "there is no code"
    run = tool.run(program.unpack(), program.words())
    if complaints := verdict.complaints(program, run):
        output = f"--- stdout\n{run.stdout[-2000:]}\n--- stderr\n{run.stderr[-6000:]}"
        pytest.fail("\n".join([*complaints, output]), pytrace=False)
