"""What all Python suites share."""

import pytest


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
