"""Runs the `reel` command, and reads its output and exit codes.

Usage: command.py REEL STANDIN NVCC OBJECTS. The last is a CMake list of the command's object files.
"""

import functools
import json
import os
import re
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

REEL, STANDIN, NVCC = (Path(word).resolve() for word in sys.argv[1:4])
OBJECTS = [Path(path).resolve() for word in sys.argv[4:] for path in word.split(";")]
SEEDS = Path(__file__).resolve().parents[1] / "fuzz/seeds"
ACCESSES = Path(__file__).resolve().parents[1] / "inspect/accesses.cu"
NO_DRIVER = {"REEL_LIBCUDA": "/nowhere/libcuda.so"}
# Loading cuBLAS takes a while, so most runs do without the libraries.
OPTIONAL = ("NVRTC", "CUBLAS", "CUFFT", "OPENBLAS", "NVTX", "LIBZSTD", "LIBLZ4", "CXX", "NVCC")
BARE = NO_DRIVER | {f"REEL_{name}": "/nowhere" for name in OPTIONAL}
PTX = """.version 7.8
.target sm_80
.address_size 64
.visible .entry _ZN4math4axpyEPffi(.param .u64 x, .param .f32 a, .param .s32 n, .param .align 8 .b8 more[24]) { ret; }
.visible .entry waits() .explicitcluster { barrier.cluster.wait; ret; }
"""
SOURCE = """#include "beside.h"
#include <elsewhere.h>
extern "C" __global__ void NAME(float *to, REAL by) { *to *= by * FACTOR; }
template <class T> __global__ void twice(T *to, T from) { *to = 2 * from; }
extern "C" __global__ void reads(float *to, cudaTextureObject_t from) { *to = tex1Dfetch<float>(from, 0); }
"""


class SkipError(Exception):
    pass


def run(*words, code=0, settings=BARE, stdout=subprocess.PIPE):
    environment = {name: value for name, value in os.environ.items() if name != "REEL_DEVICE"} | settings
    result = subprocess.run(
        [REEL, *words], env=environment, stdout=stdout, stderr=subprocess.PIPE, text=True, timeout=120, check=False
    )
    assert result.returncode == code, f"{words} gave {result.returncode}: {result.stderr}"
    assert result.stderr.startswith("reel: ") if code else not result.stderr, result.stderr
    return result


def read(*words, **options):
    return json.loads(run(*words, "--json", **options).stdout)


def refusal(*words, code=1, **options):
    result = run(*words, code=code, **options)
    assert not result.stdout, result.stdout
    return result.stderr


def write(name, content):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return name


@functools.cache
def machine():
    return read("info", settings={})


def need_nvrtc():
    if not next(part["path"] for part in machine()["libraries"] if part["name"] == "NVRTC"):
        raise SkipError("NVRTC is not installed")


def need_gpu():
    if len(machine()["devices"]) == 1:
        raise SkipError("no GPU")
    return machine()["devices"][0]


def parameters(kernel):
    return [(parameter["type"], parameter["bytes"]) for parameter in kernel["parameters"]]


def test_the_command_uses_only_the_public_interface():
    needed = subprocess.run(["nm", "-uP", *OBJECTS], capture_output=True, text=True, check=True).stdout
    assert "reel_file_describe" in needed
    assert not re.findall(r"^rl_\w+", needed, re.MULTILINE)


def test_help_and_version_work_everywhere():
    for subcommand in [], ["info"], ["inspect"], ["run"]:
        assert run(*subcommand, "--help").stdout.startswith("usage: reel info")
        assert run(*subcommand, "--version").stdout == f"reel {read('info')['version']}\n"
    assert re.fullmatch(r"reel \d+\.\d+\.\d+\n", run("--version").stdout)


def test_a_mistake_in_the_arguments_is_named_and_gives_2():
    for words, named in (
        ([], "subcommand"),
        (["inspcet"], '"inspcet"'),
        (["info", "--jsno"], '"--jsno"'),
        (["info", "file"], "nothing but"),
        (["info", "-DX"], "nothing but"),
        (["inspect"], "needs a file"),
        (["inspect", "one", "two"], '"two"'),
        (["inspect", "one", "-I"], '"-I"'),
        (["inspect", "one", "--kernel"], "needs a name"),
    ):
        assert named in refusal(*words, code=2), words


def test_output_that_cannot_be_written_is_a_failure():
    with Path("/dev/full").open("w") as full:
        assert "cannot be written" in run("info", code=1, stdout=full).stderr


def test_info_says_what_to_install_on_a_bare_machine():
    found, text = read("info", settings=BARE | {"REEL_CPU_THREADS": "3"}), run("info").stdout
    [cpu] = found["devices"]
    assert (cpu["spec"], cpu["default"], cpu["multiprocessors"], cpu["early_start"]) == ("cpu", True, 3, False)
    assert {part["name"] for part in found["libraries"]} >= {"NVRTC", "cuBLAS", "cuFFT", "NVTX", "OpenBLAS", "C++"}
    for part in found["driver"], *found["libraries"]:
        assert part["path"] is None, part
        assert re.search("install|toolkit", part["problem"]), part
        assert "missing: " + part["problem"] in text, part
    assert "no early start: " + cpu["reason"] in text


def test_info_gives_the_files_that_it_found():
    for part in machine()["driver"], *machine()["libraries"]:
        assert Path(part["path"]).is_file() if part["path"] else part["problem"], part
    compiler = read("info", settings=BARE | {"REEL_CXX": sys.executable})["libraries"][-1]
    assert (compiler["name"], compiler["path"], compiler["problem"]) == ("C++", sys.executable, None)


def test_info_still_lists_but_fails_if_the_default_device_does_not_open():
    for name, value, cause in ("REEL_DEVICE", "cuda", "no GPU"), ("REEL_CPU_THREADS", "0", "REEL_CPU_THREADS"):
        result = run("info", "--json", code=1, settings=BARE | {name: value})
        assert cause in result.stderr
        assert [device["default"] for device in json.loads(result.stdout)["devices"]] == [False]


def test_info_describes_the_gpu():
    gpu = need_gpu()
    assert (gpu["spec"], gpu["default"], gpu["problem"]) == ("cuda:0", True, None), gpu
    assert gpu["early_start"] == (gpu["compute_capability"] >= 90), gpu
    assert machine()["driver"]["version"] >= 12040


def test_info_describes_the_stand_in_for_a_gpu():
    found = read("info", settings=BARE | {"REEL_LIBCUDA": str(STANDIN), "REEL_CUFFT": str(STANDIN)})
    gpu, cpu = found["devices"]
    assert (gpu["spec"], gpu["default"], gpu["early_start"], gpu["reason"]) == ("cuda:0", True, True, None), gpu
    assert (cpu["spec"], cpu["default"], cpu["problem"]) == ("cpu", False, None), cpu
    assert found["driver"] == {"path": str(STANDIN), "version": 12040, "problem": None}
    assert [part["name"] for part in found["libraries"] if part["path"]] == ["cuFFT"]


def test_inspect_reads_ptx_without_a_gpu_or_a_toolkit():
    axpy, waits = read("inspect", write("two.ptx", PTX))["kernels"]
    assert (axpy["name"], axpy["symbol"]) == ("math::axpy", "_ZN4math4axpyEPffi")
    assert parameters(axpy) == [("integer", 8), ("float", 4), ("integer", 4), ("bytes", 24)]
    assert (axpy["early_start"], axpy["reason"], waits["early_start"]) == (True, None, False)
    assert "clusters" in waits["reason"]
    assert run("inspect", "two.ptx").stdout == (
        "two.ptx: PTX with 2 kernels\n\n"
        "math::axpy\n"
        "  symbol:       _ZN4math4axpyEPffi\n"
        "  parameters:   integer(8), float(4), integer(4), bytes(24)\n"
        "  access:       none, none, none, none\n"
        "  starts early: yes\n\n"
        "waits\n"
        "  parameters:   none\n"
        f"  starts early: no, {waits['reason']}\n"
    )


def test_inspect_takes_any_file_name():
    name = write('-a "b"\\\né.txt', "\ufeff" + PTX)
    assert json.loads(run("inspect", "--json", "--", name).stdout)["file"] == name


def test_inspect_marks_the_bytes_of_a_name_that_it_cannot_show():
    for given, in_json, in_text in (
        (b"\x1b\t\x7f", "\x1b\t\x7f", "?1b?09?7f"),
        ("é€😀".encode(), "é€😀", "é€😀"),
        (b"\xff\xc2\x85", "?ff?c2?85", "?ff?c2?85"),  # no character, and a control character
        (b"\xe0\x80\x80\xed\xa0\x80", "?e0?80?80?ed?a0?80", "?e0?80?80?ed?a0?80"),  # too long, and a surrogate
        (b"\xef\xbf\xbd\xe2\x82", "?ef?bf?bd?e2?82", "?ef?bf?bd?e2?82"),  # the mark itself, and one cut off
    ):
        name = write(os.fsdecode(given), PTX)
        assert read("inspect", name)["file"] == in_json.replace("?", "\ufffd")
        assert run("inspect", name).stdout.startswith(in_text.replace("?", "\ufffd") + ": PTX")


def test_inspect_takes_a_path_for_a_path_whatever_it_begins_with():
    need_nvrtc()
    write("list", "-DWRONG\n")
    for folder in "@list", "-folder", "=folder":
        write(f"{folder}/elsewhere.h", "#define REAL double\n")
        write(f"{folder}/beside.h", "#define FACTOR 2\n")
        for words in ["-I", folder, "-D", "NAME=scale"], [f"-I{folder}", "-DNAME=scale"]:
            found = run("inspect", "--json", *words, "--", write(f"{folder}/{folder}.cu", SOURCE), settings=NO_DRIVER)
            assert parameters(json.loads(found.stdout)["kernels"][0]) == [("integer", 8), ("float", 8)]
        name = write(f"{folder}.cu", "__global__ void one() {}")
        assert "source with 1 kernel" in run("inspect", "--", name, settings=NO_DRIVER).stdout


def test_inspect_compiles_source_without_a_gpu():
    need_nvrtc()
    write("folder/beside.h", "#define FACTOR 2\n")
    write("other/elsewhere.h", "#define REAL double\n")
    words = write("folder/kernels.cu", "\ufeff" + SOURCE), "-DNAME=scale", "-Iother", "--kernel", "twice<short>"
    found = read("inspect", *words, settings=NO_DRIVER)
    kernels = {kernel["name"]: kernel for kernel in found["kernels"]}
    assert (found["kind"], set(kernels)) == ("source", {"scale", "twice<short>", "reads"})
    assert parameters(kernels["scale"]) == [("integer", 8), ("float", 8)]
    assert parameters(kernels["twice<short>"]) == [("integer", 8), ("integer", 2)]
    assert kernels["scale"]["early_start"]
    assert "texture" in kernels["reads"]["reason"]
    assert read("inspect", write("empty.cu", ""), settings=NO_DRIVER)["kernels"] == []
    assert "bad.cu(2)" in refusal("inspect", write("bad.cu", "\nnonsense;\n"), settings=NO_DRIVER)


def check_accesses(*words):
    kernels = read("inspect", *words, settings=NO_DRIVER)["kernels"]
    found = {kernel["name"]: " ".join(each["access"] for each in kernel["parameters"]) for kernel in kernels}
    assert found == {
        "copies": "write read none",
        "scales": "read-write none",
        "counts": "read-write",
        "ignores": "write none none",
        "strides": "write none none",
        "gathers": "write read read",
        "chooses": "write write none",
        "calls": "write read",
        "looks_up": "write",
        "unpacks": "read-write",
        "adds": "write read",
        "samples": "write none",
        "follows": "read read",
    }, found
    untraced = {kernel["name"]: kernel["untraced"] for kernel in kernels if kernel["untraced"] is not None}
    assert set(untraced) == {"samples", "follows"}, untraced
    assert "texture" in untraced["samples"], untraced
    assert "memory" in untraced["follows"], untraced
    text = run("inspect", *words, settings=NO_DRIVER).stdout
    assert f"  access:       read, read\n  untraced:     {untraced['follows']}\n" in text


def test_inspect_shows_the_accesses_of_nvrtcs_kernels():
    need_nvrtc()
    check_accesses(ACCESSES)


def test_inspect_shows_the_accesses_of_nvccs_kernels():
    if not NVCC.is_file():
        raise SkipError("nvcc is not installed")
    subprocess.run([NVCC, "-ptx", "-arch=sm_80", "-lineinfo", ACCESSES, "-o", "accesses.ptx"], check=True)
    check_accesses("accesses.ptx")


def test_inspect_says_why_it_cannot_list_a_file():
    cubin = (SEEDS / "image/variables.cubin").read_bytes()
    for name, cause in (
        ("absent.ptx", "absent.ptx"),
        (".", "directory"),
        (write("noise", b"abc\0def"), "nor text"),
        (write("whole.cubin", cubin), "only a GPU"),
        (write("cut.cubin", cubin[:200]), "200"),
        (write("odd.ptx", PTX + "}"), "only a GPU"),
        (write("one.cu", "__global__ void one() {}"), "install the CUDA toolkit"),
    ):
        assert cause in refusal("inspect", name), name


def test_inspect_lists_a_cubin_on_the_gpu():
    if need_gpu()["compute_capability"] != 90:
        raise SkipError("the cubin is for sm_90")
    [kernel] = read("inspect", SEEDS / "image/variables.cubin", settings={})["kernels"]
    assert (kernel["name"], kernel["early_start"], kernel["reason"]) == ("k", False, "it comes from a cubin"), kernel
    assert "cubin" in kernel["untraced"]


def passes(name, test):
    try:
        test()
    except SkipError as reason:
        print(f"SKIP {name}: {reason}")
    except Exception as error:
        print(f"FAIL {name}: {error!r}\n{traceback.format_exc()}")
        return False
    else:
        print(f"PASS {name}")
    return True


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    results = [passes(name[5:], test) for name, test in list(globals().items()) if name.startswith("test_")]
sys.exit(not all(results))
