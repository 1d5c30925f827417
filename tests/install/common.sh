# shellcheck shell=sh disable=SC2154 # $scratch is the suite's
# What the tests of installing share. They read it in the checkout, and then work in $scratch.
root=$PWD

# The working tree as it stands, as a repository of its own.
copy_the_source() {
    git init -q -b main source
    git -C "$root" ls-files -co --exclude-standard -z | tar -C "$root" --null --ignore-failed-read -T - -c | tar -C source -x
    git -C source add -A
    git -C source -c user.name=test -c user.email=test@example.invalid commit -qm "The tree under test"
}

# The stand-in driver, and the program of tests/run that knows nothing of Reel.
build_a_program_and_its_driver() {
    mkdir -p driver
    set -- -std=c11 -D_GNU_SOURCE -pthread -I"$root/src" -I"$root/include" -I"$root/tests"
    cc "$@" -shared -fPIC -Wl,-Bsymbolic,-soname,libcuda.so.1 -o driver/libcuda.so.1 \
        "$root"/tests/cuda/standin/*.c "$root/tests/run/standin/libraries.c" -ldl
    for file in changes lifetimes main rig watchers; do set -- "$@" "$root/tests/run/standin/$file.c"; done
    cc "$@" -o program -Ldriver -l:libcuda.so.1 -ldl
}

# runs_through_reel COMMAND LIBRARY: the command finds its library, through which a program's graph then runs.
runs_through_reel() {
    [ -x program ] || build_a_program_and_its_driver
    export LD_LIBRARY_PATH="$scratch/driver" XDG_RUNTIME_DIR="$scratch"
    unset REEL_LIBCUDA REEL_PLAN
    cache=$(mktemp -d -p "$scratch") # so that each package compiles its own early copies
    ./program lookup updates >alone
    REEL_CACHE_DIR=$cache "$1" run --wait --report ./program lookup updates >under-reel 2>said
    cat said
    diff alone under-reel
    grep '^reel: graph 1: [0-9]* launches, [1-9][0-9]* through Reel' said
    # shellcheck disable=SC2016 # the inner shell expands it
    found=$("$1" run sh -c 'readlink "${LD_LIBRARY_PATH%%:*}/libcuda.so.1"')
    test "$found" = "$(realpath "$2")"
}
