"""Checks tests/check, and the examples on the rule pages that cannot be run."""

import dataclasses
import os

import pytest

from harness import programs, tool, verdict

SUBJECTS = [
    dataclasses.replace(program, name=f"check/{program.name}")
    for program in programs.programs(programs.CHECKED)
]
EXAMPLES = [example for example in programs.rule_examples() if example.is_only_checked()]


def fixed_snapshots(program):
    """NAME.fixed beside a single file; in a folder, FILE.fixed beside each file that changes."""
    if program.snapshots is None:
        return {}
    if program.snapshots.is_dir():
        paths = {file: program.snapshots / f"{file}.fixed" for file in program.files}
    else:
        paths = dict.fromkeys(program.files, program.snapshots.with_suffix(".fixed"))
    return {file: path for file, path in paths.items() if path.exists()}


@pytest.mark.parametrize("program", SUBJECTS + EXAMPLES, ids=lambda program: program.name)
def test_check(program):
    snapshots = fixed_snapshots(program)
    sources = {file: text for file, text in program.files.items() if not file.endswith(".fixed")}
    program = dataclasses.replace(program, files=sources)
    assert program.files, "there is no code"
    folder = program.unpack()
    verdict.require(program, tool.run(folder, program.words(), command="check"))
    if not snapshots:
        return

    run = tool.run(folder, ["--fix", *program.words()], command="check")
    assert run.report["fixed"], run.stderr
    assert not [finding for finding in run.findings if finding["fix"]], run.stderr
    assert "not fixed:" not in run.stderr
    for file, before in program.files.items():
        after = (folder / file).read_bytes()
        if file in snapshots and os.environ.get("BLESS"):
            snapshots[file].write_bytes(after)
        expected = snapshots[file].read_bytes() if file in snapshots else before
        assert after.decode("latin-1") == expected.decode("latin-1")
