"""`drylaunch explain` on pasted output."""

import subprocess
import textwrap

import pytest

from harness import tool

# Output, and words that its explanation must have.
SAMPLES = [
    ("a.cu(58): error: call can not be configured", "`__global__ void`"),
    ("1>c:\\a b\\a.cu(7): error : a global function call must be configured", "<<<blocks"),
    (
        "error: argument of type “float ” is incompatible with parameter of type “float ()[8]”",
        "flat",
    ),
    ('argument of type "int *" is incompatible with parameter of type "int"', "by value"),
    ('argument of type "int" is incompatible with parameter of type "int *"', "pointer itself"),
    ('calling a __host__ function("h(int)") from a __global__ function("k")', "h(int) has no"),
    ('calling a __host__ function("std::vector<int> ::size") from a __global__', "Containers"),
    ('a.cu(3): error: identifier "cudaThreadSynchronize" is undefined', "cudaDeviceSynchronize"),
    ('a.cu(3): error: identifier "__shfl_down" is undefined', "__shfl_down_sync"),
    ('no instance of overloaded function "atomicAdd" matches the argument list', "sm_60"),
    ("a.cpp:7:13: error: \u2018blockIdx\u2019 was not declared in this scope", "-x cu"),
    ("a.cu:1:10: fatal error: helper_cuda.h: No such file or directory", "cuda-samples"),
    ("a.c:1:10: fatal error: 'CL/cl.h' file not found", "opencl-headers"),
    ("nvcc fatal   : Unsupported gpu architecture 'compute_30'", "--list-gpu-arch"),
    ("ptxas fatal   : Unresolved extern function '_Z5slopef'", "`slope(float)`"),
    ("ptxas error   : Entry function '_Z1kv' uses too much shared data (0x20000", "48 KiB"),
    ("a.c:(.text+0x1d): undefined reference to `clGetPlatformIDs'", "-lOpenCL"),
    ("a.f90:(.text+0x1d): undefined reference to `launch_'", "trailing underscore"),
    ("error LNK2019: unresolved external symbol _cudaMalloc@8 referenced in", "-lcudart"),
    ("Error: Symbol 'y' at (1) has no IMPLICIT type", "`y` has no declared type"),
    ("k.cl:5:17: error: use of undeclared identifier 'ease'", "above the kernel"),
    ("*** glibc detected *** ./a: free(): invalid next size (normal): 0x09 ***", "past the end"),
    ("========= Invalid __shared__ write of size 4 bytes", "third value"),
    ("Read-write data race at local memory address 0x1000000000000", "CLK_LOCAL_MEM_FENCE"),
    ("GPUassert: invalid argument main.cu 30", "cudaErrorInvalidValue"),
    ("CUDA error 77 at main.cu:30", "cudaErrorIllegalAddress"),
    ('CUDA error at a.cu:9 code=4(cudaErrorLaunchFailure) "f()"', "status 719"),
    ("clEnqueueNDRangeKernel failed with error -54", "CL_INVALID_WORK_GROUP_SIZE"),
    ("pyopencl._cl.LogicError: clFinish failed: INVALID_VALUE", "CL_INVALID_VALUE"),
    ("pycuda._driver.LaunchError: cuCtxSynchronize failed: launch failed", "status 719"),
    ("TypeError: invalid type on parameter #1 (0-based)", "numpy.int32"),
    ("_set_block_shape(Function, sage.rings.integer.Integer) did not match C++ signature", "int()"),
]


def explain(*words, text=b""):
    done = subprocess.run([tool.DRYLAUNCH, "explain", *words], input=text, capture_output=True)
    return done.returncode, " ".join(done.stdout.decode().split())


@pytest.mark.parametrize(("output", "words"), SAMPLES)
def test_names_the_cause(output, words):
    status, answer = explain("-", text=output.encode())
    assert (status, answer.count("cause:")) == (0, 1), answer
    assert words in answer


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "\r\n".join(textwrap.wrap(text, 7, break_long_words=True)).encode(),
        lambda text: "".join(f"> {line}\n" for line in textwrap.wrap(text, 20)).encode(),
        lambda text: text.replace("__", "").replace('"', "&quot;").encode(),
        lambda text: text.replace("must", "\x1b[1;31mmust\x1b[0m").encode(),
        lambda text: text.encode("utf-16"),
    ],
)
def test_damaged_text(damage):
    text = damage("a.cu(7): error: a __global__ function call must be configured")
    assert "A kernel is called like an ordinary function" in explain("-", text=text)[1]


@pytest.mark.parametrize(
    "text",
    [b"", b"hello", b"make: *** [cuda.o] Error 2", b"cp: x: Invalid argument", bytes(range(256))],
)
def test_unknown_text(text):
    status, answer = explain("-", text=text)
    assert status == 3
    assert "does not know this text" in answer


def test_subjects(tmp_path):
    (tmp_path / "log").write_text("stack smashing detected")
    assert "A local array has been overrun" in explain(tmp_path / "log")[1]
    assert "CL_INVALID_ARG_SIZE" in explain("-51")[1]
    assert "cudaErrorIllegalAddress" in explain("700")[1]
    assert "cudaErrorNoDevice" in explain("no", "CUDA-capable", "device", "is", "detected")[1]
    assert explain("-", text=b"x" * (5 << 20))[0] == 2


def test_a_long_log_gets_a_short_answer():
    text = "\n".join(output for output, _ in SAMPLES).encode()
    done = subprocess.run([tool.DRYLAUNCH, "explain", "-"], input=text, capture_output=True)
    assert 40 < done.stdout.count(b"\n") <= 80
