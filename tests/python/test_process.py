"""Imports, signals, threads, fork and exit, each in a process of its own."""

import inspect
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import reel

ROOT = Path(__file__).parents[2]
HELD = """
import os, signal, threading, numpy as np, reel
signal.signal(signal.SIGINT, signal.default_int_handler)
device, gate, held = reel.Device("cpu"), np.zeros(1, np.int32), np.zeros(1, np.float32)
stream = device.stream()
device.compile(SOURCE)["hold"][1, 1, stream](gate, held)
"""


def test_importing_it_imports_no_other_library(run_python):
    names = "{'torch', 'numpy', 'cupy', 'triton', 'numba'}"
    assert run_python(f"import sys, reel; print({names} & {{*sys.modules}})") == "set()\n"


def test_every_public_name_has_a_docstring():
    for name in reel.__all__:
        public = getattr(reel, name)
        members = [one for key, one in inspect.getmembers(public, inspect.isfunction) if not key.startswith("_")]
        assert all(one.__doc__ for one in [public, *members]), name


def test_ctrl_c_ends_each_blocking_call_and_the_device_goes_on(run_python):
    """The timer's thread can run only if the call has released the GIL."""
    program = """
with device.capture() as graph:
    device.fill(held, 8)
for wait in device.sync, stream.sync, stream.record().sync, lambda: device.download(held), graph.profile:
    try:
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        wait()
    except KeyboardInterrupt:
        print("interrupted")
gate[0] = 1
device.fill(held, 9)
device.sync()
print(held[0] > 7)
"""
    assert run_python(HELD + program) == "interrupted\n" * 5 + "True\n"


def test_no_ctrl_c_is_lost_in_a_loop_of_launches(run_python):
    """Python would drop one that came inside a finaliser or a callback, and the loop would not end."""
    program = """
        import signal, numpy as np, reel
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        device, array = reel.Device("cpu"), np.zeros(1)
        device.fill(array, 1)
        for turn in range(300):
            try:
                signal.setitimer(signal.ITIMER_REAL, 1e-4 + turn * 1e-6)
                while True:
                    device.fill(array, 1)
            except KeyboardInterrupt:
                pass
    """
    run_python(program)


def test_every_c_type_is_parsed_by_the_import(run_python):
    """A Ctrl-C or a fork during a later parse could leave cffi's lock held."""
    code = "".join(path.read_text() for path in (ROOT / "python/reel").glob("*.py"))
    names = {*re.findall(r'ffi\.(?:new|cast)\("(.+?)"', code)}
    names |= {f"{name} *" for name in re.findall(r'\bresult\("(.+?)"', code)}
    assert len(names) > 30
    assert run_python(f"import reel; print({names} - {{*reel._native.ffi._parsed_types}})") == "set()\n"


def test_ctrl_c_ends_a_program_whose_kernel_never_does(run_python):
    program = """
with device:
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    device.sync()
"""
    run_python(HELD + program, status=-signal.SIGINT)


def test_exit_is_clean_with_work_in_flight_and_blocks_open(run_python):
    """The kernel goes on reading memory that a free would unmap."""
    program = """
device.compile(SOURCE)["hold"][1, 1](np.zeros(1 << 24, np.int32), np.zeros(1, np.float32))
step, capture = device.step(), device.capture()
step.__enter__()
device.fill(np.zeros(1), 1)
graph = capture.__enter__()
device.fill(np.zeros(1), 1)
graph.cycle = graph
"""
    run_python(HELD + program, PYTHONDEVMODE="1")


def test_the_exit_waits_for_a_compilation_on_a_daemon_thread(run_python):
    program = """
        import threading, time
        from reel._waiting import interruptible
        begun = threading.Event()
        compile = lambda: (begun.set(), time.sleep(0.3), print("compiled"))
        threading.Thread(target=lambda: interruptible(compile, compiles=True), daemon=True).start()
        begun.wait()
    """
    assert run_python(program) == "compiled\n"


def test_an_exit_handler_may_wait_and_close(run_python):
    program = "import atexit; atexit.register(lambda: (gate.fill(1), device.sync(), device.close(), print(held[0])))"
    assert run_python(HELD + program) == "7.0\n"


def test_a_forked_child_finds_old_handles_stale_and_opens_its_own(run_python):
    program = """
if os.fork() == 0:
    try:
        device.sync()
    except reel.Error as failure:
        print(failure.status)
    del stream, device
    with reel.Device("cpu") as own:
        own.fill(held, 3)
    print(held[0])
else:
    print(os.wait()[1])
"""
    assert run_python(HELD + program, PYTHONWARNINGS="ignore::DeprecationWarning") == "REEL_STALE\n3.0\n0\n"


def test_the_command_runs_a_program_with_the_usual_signals():
    command = [sys.executable, "-m", "reel", "run", "sh", "-c", "kill -PIPE $$"]
    assert subprocess.run(command, timeout=60).returncode == -signal.SIGPIPE


@pytest.mark.parametrize("newest", [12, 13])
def test_nvidias_wheels_are_found_by_the_drivers_version(run_python, tmp_path, newest):
    """The library asks for a soname, as this program does. The toolkit's own NVRTC has no function `major`."""
    (tmp_path / "nvidia").mkdir()
    (tmp_path / "nvidia/__init__.py").touch()
    for name in "cu13/lib/libnvrtc.so.13", "cuda_nvrtc/lib/libnvrtc.so.12":
        path = tmp_path / "nvidia" / name
        path.parent.mkdir(parents=True)
        command = ["cc", "-shared", "-xc", "-", f"-Wl,-soname,{path.name}", "-o", path]
        subprocess.run(command, input=f"int major(void) {{ return {name[-2:]}; }}", text=True, check=True)
    program = f"""
        import ctypes, sys
        sys.path.insert(0, {str(tmp_path)!r})
        from reel import _nvidia
        _nvidia.load("NVRTC", {newest})
        print(ctypes.CDLL("libnvrtc.so.{newest}").major())
    """
    assert run_python(program, REEL_NVRTC="") == f"{newest}\n"


def test_the_example_checks_itself(run_python):
    assert "agree" in run_python((ROOT / "examples/python/heat.py").read_text(), REEL_DEVICE="cpu")


def test_the_manuals_programs_run(run_python):
    blocks = [block.partition("```")[0] for block in (ROOT / "docs/python.md").read_text().split("```python\n")[1:]]
    programs = [block for block in blocks if "import reel" in block]
    assert programs
    for program in programs:
        run_python(program)
