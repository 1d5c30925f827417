#!/bin/sh
# Runs each fuzzer of a build with REEL_FUZZ from a fixed seed: fuzz.sh FOLDER SECONDS.
# What it learns stays in FOLDER/corpus, and so does an input that fails.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$1/corpus"
cd "$1/corpus"
for source in "$root"/tests/fuzz/*.c; do
    name=$(basename "$source" .c)
    mkdir -p "$name"
    if [ -d "$root/tests/fuzz/seeds/$name" ]; then cp "$root/tests/fuzz/seeds/$name"/* "$name"; fi
    if [ "$name" = footprint ]; then cp "$root"/tests/fuzz/seeds/ptx/* "$root/tests/interpreter/by_hand.ptx" "$name"; fi
    if ! "../bin/fuzz_$name" -seed=1 -max_total_time="$2" -timeout=20 "$name" >"$name.log" 2>&1; then
        tail -n 60 "$name.log"
        exit 1
    fi
    echo "$name: $(tail -n 1 "$name.log")"
done
