#!/bin/sh
# Runs the benchmark of a build folder: run.sh FOLDER [WORD...]
# The word "pytorch" stands first to choose the PyTorch rows, which otherwise run only when no word is given.
folder=$1 status=0
shift

pytorch() {
    export PYTHONPATH="$folder/python${PYTHONPATH:+:$PYTHONPATH}"
    if python3 -c 'import cffi, sys, torch, torchvision; sys.exit(not torch.cuda.is_available())' 2>/dev/null; then
        python3 "$(dirname "$0")/python/torch_graphs.py" "$@"
    else
        echo "The PyTorch rows are left out: they need a GPU, and a python3 with cffi, torch and torchvision."
    fi
}

if [ "${1-}" = pytorch ]; then
    shift
    pytorch "$@"
    exit
fi
"$folder/bin/bench" "$@" || status=1
[ $# -gt 0 ] || pytorch || status=1
exit $status
