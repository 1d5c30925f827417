#!/bin/sh
# Runs the example for one peer, where that is present: examples.sh nvcc|pytorch|nccl PROGRAMS PYTHONPATH
# Each example checks its own results.
. tests/support/suite.sh
peer=$1
programs=$2
package=$3
gpus=$(nvidia-smi --list-gpus 2>/dev/null | grep -c '^GPU')

# What is missing, if anything.
obstacle() {
    case $peer in
    nvcc) test -x "$programs/nvcc_heat" || echo "nvcc is not installed" ;;
    pytorch) python3 -c 'import importlib.util as u; assert u.find_spec("torch") and u.find_spec("cffi")' 2>/dev/null ||
        echo "PyTorch or cffi is not installed" ;;
    nccl) test -x "$programs/nccl_all_reduce" && command -v mpirun >/dev/null || echo "NCCL or MPI is not installed" ;;
    esac
    test "$gpus" != 0 || echo "no GPU"
}

within() {
    timeout --verbose --kill-after 5 "$@"
}

run_nvcc() {
    within 20 "$programs/nvcc_heat"
}

run_pytorch() {
    export PYTHONPATH="$package${PYTHONPATH:+:$PYTHONPATH}"
    within 60 python3 examples/pytorch/replay.py
}

run_nccl() {
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 NCCL_SOCKET_IFNAME=lo NCCL_DEBUG=WARN
    within 40 mpirun -n "$gpus" "$programs/nccl_all_reduce"
}

reason=$(obstacle | head -n 1)
if [ "$reason" ]; then
    skip "${peer}_example" "$reason"
else
    check "${peer}_example" "run_$peer"
fi
