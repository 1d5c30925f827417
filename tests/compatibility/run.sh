#!/bin/sh
# Builds the examples, the manual's programs and the conformance suite of release 0.1 with that release's headers, and
# runs them with a newer library: run.sh LIBREEL.SO [OLD_TREE]
# The old files come from git, unless OLD_TREE names a folder or a tar archive of them. REEL_DEVICE is cpu or cuda.
set -eu
commit=3921c09ef3a7c1315ccfc0e7c7c3694008fa64b1
export REEL_DEVICE="${REEL_DEVICE:-cpu}" JOBS="${JOBS:-$(nproc)}"

fail() {
    echo "FAIL compatibility: $*"
    exit 1
}

[ $# = 1 ] || [ $# = 2 ] || fail "usage: $0 LIBREEL.SO [OLD_TREE]"
[ -f "$1" ] || fail "$1 is not built"
[ "$REEL_DEVICE" = cpu ] || [ "$REEL_DEVICE" = cuda ] || fail "REEL_DEVICE is $REEL_DEVICE, not cpu or cuda"
library=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
root=$here/../..
old=$(mktemp -d)
trap 'rm -rf "$old"' EXIT

unpack() {
    if [ -d "$1" ]; then
        tar -C "$1" --exclude=./.git --exclude='./build*' -c . | tar -C "$old" -x
    elif [ "$1" ]; then
        tar -C "$old" -xf "$1"
    elif git -C "$root" cat-file -e "$commit^{commit}" 2>/dev/null; then
        git -C "$root" archive "$commit" | tar -C "$old" -x
    else
        fail "this checkout lacks commit $commit. Run \`git fetch --unshallow\`, or name a copy of that commit's tree"
    fi
    grep -qs 'project(reel VERSION 0\.1\.' "$old/CMakeLists.txt" || fail "release 0.1 is not at the top of $1"
}

# Leaves nothing of the old library but its headers, and no suite that reaches behind them.
keep_the_users() {
    rm -r src bench
    find tests -maxdepth 2 -name CMakeLists.txt ! -path 'tests/conformance/*' ! -path 'tests/examples/*' -delete
    cp "$here/release.cmake" CMakeLists.txt
}

quietly() {
    "$@" >output 2>&1 || { cat output; fail "this failed: $*"; }
}

outdated() {
    grep '^[a-z]' "$here/outdated.txt"
}

# The failures that are not listed, with all that their suites printed.
show_other_failures() {
    for number in $(grep -v -F -f listed failures | cut -d: -f1 | sort -u); do
        grep -a "^$number: " build/tests.log | grep -av "^$number: PASS " || true
    done
}

# run_alone TEST FILE
run_alone() {
    REEL_CACHE_DIR=$old/build/cache "build/bin/conformance_${2%%/*}" "$1" >output 2>&1 || true
}

# An assertion about a stream that is held up for a moment can pass on a busy machine, so it gets more tries.
fails_alone() {
    for _ in 1 2 3 4 5; do
        run_alone "$@"
        if grep -q "^FAIL $1: " output; then return 0; fi
    done
    return 1
}

# A failure ends its test, so this run only shows that the listed tests fail, and that no others do.
run_as_released() {
    "$root/tools/run-tests.sh" build --tests-regex "^manual\$|_$REEL_DEVICE\$" >report || true
    grep -a ': SKIP ' report || true
    outdated | awk '{ print "FAIL " $1 ": " }' >listed
    grep -a '^[0-9]*: FAIL ' build/tests.log >failures || true
    if grep -a ': FAIL ' report | grep -av -F -f listed; then
        show_other_failures
        fail "the failures above are not listed in outdated.txt"
    fi
    outdated | while read -r test file _; do
        grep -qF "FAIL $test: " failures || fails_alone "$test" "$file" ||
            fail "outdated.txt lists $test, which does not fail"
    done
    echo "$(grep -ac '^[0-9]*: PASS ' build/tests.log) tests of release 0.1 passed unchanged"
}

run_without_the_outdated() {
    outdated | while read -r _ file command; do
        sed -i "$command" "tests/conformance/$file"
    done
    quietly cmake --build build --parallel "$JOBS"
    outdated | while read -r test file _; do
        run_alone "$test" "$file"
        grep "^PASS $test " output || { cat output; fail "$test fails without its outdated assertion too"; }
    done
}

unpack "${2:-}"
cd "$old"
keep_the_users
quietly cmake -S . -B build -DREEL_LIBRARY="$library"
quietly cmake --build build --parallel "$JOBS"
run_as_released
run_without_the_outdated
