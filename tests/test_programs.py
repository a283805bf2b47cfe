"""Runs tests/programs and the examples on the rule pages."""

import pytest

from harness import programs, tool, verdict

EXAMPLES = [example for example in programs.rule_examples() if not example.is_only_checked()]


@pytest.mark.parametrize(
    "program", programs.programs() + EXAMPLES, ids=lambda program: program.name
)
def test_program(program):
    assert program.files, "there is no code"
    run = tool.run(program.unpack(), program.words())
    verdict.require(program, run)
