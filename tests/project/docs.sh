#!/bin/sh
# The samples of C and CUDA in the README and the docs compile and run, and print what the manual says.
. tests/support/suite.sh
root=$PWD

# Writes each block to a file named for its page and line, with its language as the extension.
awk -v folder="$scratch" '
    /^```/ && file { close(file); file = ""; next }
    file { print >file }
    /^```[a-z]/ {
        page = FILENAME
        gsub(/.*\/|\.md$/, "", page)
        file = folder "/" page "_" FNR + 1 "." substr($0, 4)
    }' README.md docs/*.md docs/reference/*.md
cd "$scratch" || exit

compile() {
    "$CC" $CFLAGS -std=c11 -Wall -Wextra -Werror -UNDEBUG -I"$root/include" "$@"
}

build() {
    compile "$@" "$LIBRARY" -Wl,-rpath,"$(dirname "$LIBRARY")" -lm -pthread -o program
}

build_and_run() {
    build "$@"
    timeout 120 ./program
}

for sample in *.c; do
    if ! grep -q '^#include' "$sample"; then
        check "${sample%.c}" build_and_run -DSAMPLE="\"$scratch/$sample\"" "$root/tests/project/sample.c"
    elif ! grep -q '^#include <cuda' "$sample"; then
        check "${sample%.c}" build_and_run "$sample"
    elif [ "$CUDA_INCLUDE" ]; then
        check "${sample%.c}_compiles" compile -isystem "$CUDA_INCLUDE" -fsyntax-only "$sample"
    else
        skip "${sample%.c}" "the toolkit's headers are not installed"
    fi
done

# shows FILE: the output holds each line of that block, but for its commands and what it leaves out with dots.
shows() {
    cat >printed
    cat printed
    sed '/^\$ /d; s/ \.\.\.$//' "$1" | while IFS= read -r line; do
        grep -qF -- "$line" printed || echo "the manual has a line that was not printed: $line"
    done | nothing
}

# with_mistake EDIT BLOCK: the first program, with a mistake that its page asks the reader to make.
with_mistake() {
    sed "$1" c_*.c >mistaken.c
    build mistaken.c
    REEL_CHECK=1 ./program 2>&1 | shows "$2"
}

check a_wrong_argument_is_refused_as_shown with_mistake s/reel_i32/reel_i64/ c_*.text
check a_false_declaration_is_caught_as_shown with_mistake 's/reel_inout(v)/reel_in(v)/' c_*.console

is_inspected_as_shown() {
    "$COMMAND" inspect fields.cu | shows tools_*.console
}

is_run_as_shown() {
    ./fields >alone
    "$COMMAND" run --wait --report ./fields 2>&1 >through_reel | shows "$(grep -l '^reel: graph' reel-run_*.text)"
    cmp alone through_reel
}

cp reel-run_*.cuda fields.cu
if [ "$NVCC" ]; then
    check the_cuda_program_compiles "$NVCC" -arch=sm_90 fields.cu -o fields
    check the_cuda_program_is_inspected_as_shown is_inspected_as_shown
    check the_kernel_whose_ptx_is_shown_compiles "$NVCC" -arch=sm_90 -ptx -x cu how-it-works_*.cuda -o twice.ptx
else
    skip the_cuda_program_compiles "nvcc is not installed"
fi
if [ -x fields ] && "$COMMAND" info | grep -q '^  cuda:0 .*sm_90'; then
    check the_cuda_program_is_run_as_shown is_run_as_shown
else
    skip the_cuda_program_is_run_as_shown "it needs nvcc and an sm_90"
fi
