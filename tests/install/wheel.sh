#!/bin/sh
# Has pip build the wheel from a git URL, and uses it in a new virtual environment, outside the checkout. It needs a
# package index, so .ci/run runs it and `make test` does not. PYTHON names the interpreter.
cd "$(dirname "$0")/../.." || exit
. tests/support/suite.sh
. tests/install/common.sh
cp examples/python/heat.py "$scratch"
cd "$scratch" || exit
unset PYTHONPATH
export REEL_CACHE_DIR="$scratch/cache" PIP_DISABLE_PIP_VERSION_CHECK=1

builds_from_a_git_url() {
    copy_the_source
    "${PYTHON:-python3}" -m venv venv
    venv/bin/pip wheel --no-deps "git+file://$scratch/source"
    rm -rf source
    ls reel_gpu-*-py3-none-linux_*.whl
}

needs_only_cffi() {
    venv/bin/pip install --no-compile reel_gpu-*.whl
    venv/bin/pip show reel-gpu | grep -x 'Requires: cffi'
    venv/bin/python -c 'import importlib.metadata as m, reel; assert m.version("reel-gpu") == reel.__version__'
    ls venv/lib/*/site-packages/reel/py.typed venv/lib/*/site-packages/reel/torch/__init__.py
}

runs_the_example() {
    venv/bin/pip install --no-compile numpy
    venv/bin/python heat.py
}

has_the_command() {
    venv/bin/reel info | grep '^  cpu'
    runs_through_reel venv/bin/reel venv/lib/*/site-packages/reel/lib/reel/libreel-run.so
}

for test in builds_from_a_git_url needs_only_cffi runs_the_example has_the_command; do
    check $test $test
done
