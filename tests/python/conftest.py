"""What all Python suites share."""

import os
import subprocess
import sys
import textwrap

import pytest

import reel

SOURCE = """
extern "C" __global__ void axpy(const float *x, float *y, float a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
extern "C" __global__ void count_down(unsigned *state) {
    state[0]--;
    state[1]++;
}
// Ends once the host has opened the gate.
extern "C" __global__ void hold(volatile int *gate, float *held) {
    while (!*gate) __nanosleep(100000);
    *held = 7;
}
// Gives work that is wrongly ordered the time to overtake it.
extern "C" __global__ void add_late(float *sum, float amount) {
    float before = *sum;
    for (int i = 0; i < 20; i++) __nanosleep(100000);
    *sum = before + amount;
}
"""


@pytest.fixture(scope="session")
def source():
    return SOURCE


@pytest.fixture
def cpu():
    with reel.Device("cpu") as device:
        yield device


@pytest.fixture(scope="session")
def shared_gpu():
    """Opening a GPU takes a while, so the tests share one."""
    if not reel.gpu_count():
        pytest.skip("no GPU")
    with reel.Device("cuda") as device:
        yield device


@pytest.fixture
def gpu(shared_gpu):
    yield shared_gpu
    shared_gpu.sync()


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def run_python():
    """Runs a program that has `SOURCE`, and wants the exit status given and nothing on standard error."""

    def run(program, status=0, **environment):
        command = [sys.executable, "-c", f"SOURCE = {SOURCE!r}\n{textwrap.dedent(program)}"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, env={**os.environ, **environment})
        assert done.returncode == status and (status or not done.stderr), done.stderr
        return done.stdout

    return run


def pytest_addoption(parser):
    parser.addoption("--suite-lines", action="store_true", help="print PASS, FAIL or SKIP for each test, for ctest")


def pytest_configure(config):
    if config.getoption("--suite-lines"):
        config.pluginmanager.register(SuiteLines())


class SuiteLines:
    """Gives each test one line. A failure in its set-up or tear-down is the test's."""

    def __init__(self):
        self.lines = {}

    def note(self, report):
        name = report.nodeid.rpartition("/")[2]
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            why = crash.message.partition("\n")[0] if crash else report.longreprtext.strip().rpartition("\n")[2]
            self.lines[report.nodeid] = f"FAIL {name}: {why}"
        elif report.skipped:
            why = getattr(report, "wasxfail", None) or report.longrepr[2].removeprefix("Skipped: ")
            self.lines[report.nodeid] = f"SKIP {name}: {why}"
        elif report.when == "call":
            self.lines[report.nodeid] = f"PASS {name}"

    def pytest_collectreport(self, report):
        self.note(report)

    def pytest_runtest_logreport(self, report):
        self.note(report)

    def pytest_terminal_summary(self, terminalreporter):
        for line in self.lines.values():
            terminalreporter.write_line(line)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session, exitstatus):
        if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and self.lines:
            session.exitstatus = pytest.ExitCode.OK
