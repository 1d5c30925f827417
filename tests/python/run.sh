#!/bin/sh
# Runs a folder's tests with the first python3 on PATH that has cffi and pytest: run.sh PYTHONPATH FOLDER MODULE
# The suite is skipped if there is none, or if that one lacks the module.
export PYTHONPATH="$1${PYTHONPATH:+:$PYTHONPATH}"
folder=$2 module=$3

has() {
    "$python" -c 'import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))' "$@" 2>/dev/null
}

IFS=:
for place in $PATH; do
    python=$place/python3
    has cffi pytest || continue
    has "$module" && exec "$python" -m pytest --suite-lines -p no:cacheprovider -qq "$folder"/test_*.py
    echo "SKIP $(basename "$folder"): $module is not installed for $python"
    exit
done
echo "SKIP $(basename "$folder"): no python3 on PATH has cffi and pytest"
