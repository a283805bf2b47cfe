"""How the program is run, and every way in which it can end."""

import contextlib
import json
import os
import pty
import signal
import subprocess

import pytest

from harness import tool

# Overflows an array, leaves a process in a session of its own, and then waits for ever.
STUBBORN = r"""
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(void) {
    volatile char *bytes = calloc(4, 1);
    if (getenv("OVERFLOW")) (void)bytes[3 + atoi(getenv("OVERFLOW"))];
    if (fork() == 0) {
        setsid();
        signal(SIGTERM, SIG_IGN);
        signal(SIGINT, SIG_IGN);
        fputs("ready\n", stderr);
    } else {
        printf("buffered\n");
    }
    for (;;) pause();
}
"""

ENDLESS_KERNEL = """
__device__ volatile int stop;
__global__ void churn() { for (unsigned turn = 0; !stop; ++turn) stop = 0; }
int main() { churn<<<1, 1>>>(); return cudaDeviceSynchronize(); }
"""


@contextlib.contextmanager
def terminal(project, *words):
    """Yields drylaunch's process and a function that reads its screen up to some text."""
    master, slave = pty.openpty()
    process = subprocess.Popen(
        ["setsid", "--ctty", tool.DRYLAUNCH, "run", *words],
        stdin=slave,
        stdout=slave,
        stderr=slave,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **project.options_for_popen(TERM="xterm", NO_COLOR=""),
    )
    os.close(slave)

    def converse(typed, until):
        os.write(master, typed)
        screen = b""
        while until not in screen:
            screen += os.read(master, 4096)
        return screen

    try:
        yield process, converse
    finally:
        process.terminate()
        process.wait()
        os.close(master)


def test_the_program_keeps_its_input_output_arguments_and_status(project):
    project.write(
        "main.c",
        "#include <stdio.h>\n"
        'int main(int count, char **words) { printf("%c%s|%s", getchar(), words[1], words[2]);'
        "return count; }",
    )
    run = project.run("main.c", "--", "--help", "a b", stdin="x")
    assert (run.status, run.stdout) == (3, "x--help|a b")
    assert run.stderr.endswith("no errors; the program itself exited with status 3\n")
    assert (run.report["complete"], run.report["program"]["exit_status"]) == (True, 3)


def test_a_person_can_answer_a_prompt(project):
    project.write(
        "main.c",
        '#include <stdio.h>\nint main(void) { int n; puts("size?"); scanf("%d", &n); return n; }',
    )
    with terminal(project, "main.c") as (process, converse):
        converse(b"", until=b"size?")
        assert b"\x1b[" in converse(b"42\n", until=b"status 42")
        assert process.wait() == 42


def test_a_long_launch_shows_progress_and_stops_at_control_c(project):
    project.write("main.cu", ENDLESS_KERNEL)
    with terminal(project, "main.cu", "--timeout=120") as (process, converse):
        converse(b"", until=b"kernel `churn`, 0 of 1 block done")
        converse(b"\x03", until=b"interrupted by SIGINT")
        assert process.wait() == -signal.SIGINT


def test_a_time_out_names_the_kernel(project):
    project.write("main.cu", ENDLESS_KERNEL)
    run = project.run("main.cu", "--timeout", "3")
    assert (run.status, run.report["complete"]) == (3, False)
    assert "stopped after 3 s (--timeout) in kernel `churn`" in run.stderr
    assert "\x1b" not in run.stderr


def test_a_time_out_keeps_findings_and_output(project):
    project.write("main.c", STUBBORN)
    run = project.run("main.c", "--timeout", "3", OVERFLOW="1")
    assert (run.status, run.rules) == (1, ["memory/host-out-of-bounds"])
    assert run.stdout == "buffered\n"
    assert "while no kernel was running" in run.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_everything_and_leaves_a_report(project, number):
    project.write("main.c", STUBBORN)
    with subprocess.Popen(
        [tool.DRYLAUNCH, "run", "main.c", "--report=out.json"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
        **project.options_for_popen(),
    ) as process:
        assert process.stderr.readline() == b"ready\n"
        process.send_signal(number)
        assert process.wait() == -number
    report = json.loads((project.folder / "out.json").read_text())
    assert (report["complete"], report["interrupted_by"]) == (False, number.name)


def test_a_signal_during_the_build(project):
    compiler = project.write("g++", "#!/bin/sh\nkill $PPID\nsleep 600", executable=True)
    project.write("main.c", "")
    run = project.run("main.c", "-ccbin", compiler)
    assert (run.status, run.findings) == (-signal.SIGTERM, [])


def test_a_signal_that_is_no_fault_is_the_programs_own_ending(project):
    project.write("main.c", "#include <signal.h>\nint main(void) { raise(SIGKILL); }")
    run = project.run("main.c")
    assert (run.status, run.report["complete"]) == (128 + signal.SIGKILL, False)
    assert "killed by SIGKILL" in run.stderr


def test_a_crash_that_nothing_explains_is_still_an_error(project):
    run = project.run("sh", "-c", "kill -SEGV $$")
    assert (run.status, run.rules) == (1, ["memory/host-crash"])


def test_a_child_left_running_makes_the_verdict_incomplete(project):
    project.write("main.c", "#include <unistd.h>\nint main(void) { if (!fork()) pause(); }")
    run = project.run("main.c")
    assert run.status == 3
    assert "still running" in run.stderr


def test_a_program_that_never_reaches_the_runtime(project):
    run = project.run("true")
    assert run.status == 3
    assert "-cudart shared" in run.stderr


def test_a_built_program_is_checked_in_every_process(project):
    project.write(
        "main.c",
        "int cudaMalloc(void **, unsigned long), cudaFree(void *);\n"
        "int main(void) { void *p; cudaMalloc(&p, 4); cudaFree(p); cudaFree(p); }\n",
    )
    runtime = tool.DRYLAUNCH.parents[1] / "lib/drylaunch/libcudart.so.13"
    subprocess.run(["gcc", "-g", "main.c", runtime], cwd=project.folder, check=True)
    run = project.run("sh", "-c", "./a.out; ./a.out; ./a.out")
    assert run.status == 1
    assert [finding["occurrences"] for finding in run.findings] == [3]
    assert "host code was not watched" in run.stderr
