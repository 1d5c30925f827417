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

# runs_through_reel COMMAND LIBRARY: the command finds its library, which a program then loads in the driver's place. One
# function is enough for a driver here.
runs_through_reel() {
    mkdir -p driver
    echo 'int cuDriverGetVersion(int *out) { *out = 12345; return 0; }' |
        cc -x c -shared -fPIC -Wl,-soname,libcuda.so.1 -o driver/libcuda.so.1 -
    echo 'int cuDriverGetVersion(int *); int main(void) { int v; return cuDriverGetVersion(&v) || v != 12345; }' |
        cc -x c - -o asks -Ldriver -l:libcuda.so.1
    export LD_LIBRARY_PATH="$scratch/driver" XDG_RUNTIME_DIR="$scratch"
    "$1" run --report ./asks 2>said
    grep -x 'reel: the program made no graphs' said
    # shellcheck disable=SC2016 # the inner shell expands it
    found=$("$1" run sh -c 'readlink "${LD_LIBRARY_PATH%%:*}/libcuda.so.1"')
    test "$found" = "$(realpath "$2")"
}
