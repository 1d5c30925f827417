#!/bin/sh
# Runs a suite with the first Python that has NumPy, or skips it: with-numpy.sh PYTHONPATH SUITE ARGUMENT...
export PYTHONPATH="$1${PYTHONPATH:+:$PYTHONPATH}"
shift
for python in python3 /usr/bin/python3; do
    if "$python" -c 'import numpy' 2>/dev/null; then exec "$python" "$@"; fi
done
echo "SKIP $(basename "$1" .py): NumPy is not installed"
