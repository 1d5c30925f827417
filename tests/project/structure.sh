#!/bin/sh
# References between the object files point down and form no cycle, each of the runtime's files has a header, each
# struct tag has one meaning, and each function that may release the lock says so.
# OBJECTS names a file that lists the library's object files.
. tests/support/suite.sh
rules=$PWD/tests/project/references.awk
marks=$PWD/tests/project/unlocks.awk

# Leaves out the objects that are not built from src/, which hold embedded text.
list_symbols() {
    xargs -d '\n' nm -gPA <"$OBJECTS" >"$scratch/listed"
    sed -n 's|.*reel_objects\.dir/\([^/]*/\)*\(src/.*\.c\)\.o: |\2 |p' "$scratch/listed"
}

# find_faults KIND: writes them to $scratch/faults. It fails if it has not read the runtime's objects.
find_faults() {
    list_symbols >"$scratch/symbols"
    grep -q '^src/runtime/' "$scratch/symbols"
    awk -v find="$1" -f "$rules" "$scratch/symbols" >"$scratch/faults"
}

# Unions and enums share the tags' name space. Comments, strings and characters are passed over.
find_doubled_tags() {
    passed_over='(?s:/\*.*?\*/)|//.*|"(?:\\.|[^"\\\n])*"|'"'(?:\\\\.|[^'\\\\\\n])*'"
    definition='\b(?:struct|union|enum)\s+(?:__attribute__\s*\(\(.*?\)\)\s*)?\K\w+(?=\s*\{)'
    find src -path src/cpu/prelude -prune -o \( -name '*.[ch]' -o -name '*.cu' \) -print | sort |
        xargs grep -PzoH "(?:$passed_over)(*SKIP)(*FAIL)|$definition" | tr '\0' '\n' >"$scratch/tags"
    test -s "$scratch/tags"
    awk -F: '{ files[$2] = files[$2] " " $1; count[$2]++ }
        END { for (tag in count) if (count[tag] > 1) print "the tag " tag " is defined in" files[tag] }' \
        "$scratch/tags" | sort >"$scratch/faults"
}

find_unmarked() {
    awk -f "$marks" pass=1 "$@" pass=2 "$@"
}

what_may_release_the_lock_is_marked() {
    find_unmarked src/runtime/*/* src/ops/* src/observe/* >"$scratch/faults"
    nothing <"$scratch/faults"
}

a_missing_mark_is_caught() {
    printf '%s\n' 'UNLOCKS void rl_wait(void);' 'static void caller(void) {' '    rl_wait();' '}' >"$scratch/file.c"
    find_unmarked "$scratch/file.c" | grep 'caller calls rl_wait'
}

the_library_has_no_cycle() {
    find_faults cycles
    nothing <"$scratch/faults"
}

references_point_down() {
    find_faults upward
    nothing <"$scratch/faults"
}

each_file_of_the_runtime_has_a_header() {
    find_faults headers
    nothing <"$scratch/faults"
}

no_struct_tag_is_defined_twice() {
    find_doubled_tags
    nothing <"$scratch/faults"
}

# ---- Each check can fail ----

enter_sample_tree() {
    tree=$(mktemp -d "$scratch/tree.XXXXXX")
    cd "$tree" || return
    OBJECTS=$tree/objects
}

# add FILE TEXT: writes the file under src/, and compiles it if it is C.
add() {
    folder=$(dirname "src/$1")
    mkdir -p "$folder" "reel_objects.dir/$folder"
    printf '%s\n' "$2" >"src/$1"
    [ "${1##*.}" = c ] || return 0
    "$CC" -c "src/$1" -o "reel_objects.dir/src/$1.o"
    echo "$PWD/reel_objects.dir/src/$1.o" >>"$OBJECTS"
}

faults_are() {
    printf '%s\n' "$@" | diff - "$scratch/faults"
}

a_cycle_through_a_call_an_address_and_data_is_named() {
    enter_sample_tree
    add runtime/core/top.c 'int a(void), b(void); int top(void) { return a() + b(); }'
    add runtime/core/a.c 'int b(void); int data = 1; int a(void) { return b(); }'
    add runtime/core/b.c 'int c(void); int (*pointer)(void) = c; int b(void) { return 0; }'
    add runtime/core/deep/c.c 'int c(void) { return 0; }'
    find_faults cycles
    nothing <"$scratch/faults"
    add runtime/core/deep/c.c 'extern int data; int c(void) { return data; }'
    find_faults cycles
    core=src/runtime/core
    faults_are "a cycle: $core/a.c (uses b) -> $core/b.c (uses c) -> $core/deep/c.c (uses data) -> $core/a.c"
}

a_cycle_outside_the_runtime_is_named() {
    enter_sample_tree
    add runtime/core/top.c 'int top;'
    add cuda/a.c 'int b(void); int a(void) { return b(); }'
    add cuda/import/b.c 'int a(void); int b(void) { return a(); }'
    find_faults cycles
    faults_are "a cycle: src/cuda/a.c (uses b) -> src/cuda/import/b.c (uses a) -> src/cuda/a.c"
}

an_upward_reference_is_caught_at_each_step() {
    enter_sample_tree
    add base/a.c 'extern int b; int a; int *up_a = &b;'
    add runtime/core/b.c 'extern int a, c; int b; int *up_b = &c, *down_b = &a;'
    add runtime/stream/c.c 'extern int b, d; int c; int *up_c = &d, *down_c = &b;'
    add runtime/graph/d.c 'extern int c, e; int d; int *up_d = &e, *down_d = &c;'
    add ops/e.c 'extern int d, f; int e; int *up_e = &f, *down_e = &d;'
    add observe/f.c 'extern int e; int f; int *down_f = &e;'
    add runtime/loose.c 'int loose;'
    find_faults upward
    faults_are "src/base/a.c uses b of src/runtime/core/b.c, which lies above it" \
        "src/runtime/core/b.c uses c of src/runtime/stream/c.c, which lies above it" \
        "src/runtime/stream/c.c uses d of src/runtime/graph/d.c, which lies above it" \
        "src/runtime/graph/d.c uses e of src/ops/e.c, which lies above it" \
        "src/ops/e.c uses f of src/observe/f.c, which lies above it" \
        "src/runtime/loose.c is in none of the runtime's folders"
}

a_missing_header_is_caught() {
    enter_sample_tree
    add runtime/core/declared.h 'void rl_declared(void);'
    add runtime/core/declared.c 'void rl_declared(void) {}'
    add runtime/core/public.c 'static void own(void) {} void reel_public(void) { own(); }'
    add runtime/core/mixed.c 'void reel_mixed(void) {} void rl_mixed(void) {}'
    add runtime/graph/data.c 'int reel_data = 1;'
    find_faults headers
    faults_are "src/runtime/core/mixed.c defines rl_mixed, but there is no src/runtime/core/mixed.h" \
        "src/runtime/graph/data.c defines reel_data, but there is no src/runtime/graph/data.h"
}

a_doubled_tag_is_caught() {
    enter_sample_tree
    add base/a.h "struct once { char c; }; char quote = '\"'; struct twice { int a; }; char *text = \"struct once {\";"
    add cpu/prelude/b.h 'struct once { int b; };'
    add plan/c.h '/* struct once { */ struct once; struct outer { struct once *once; struct twice
        { int c; } inner; };'
    find_doubled_tags
    faults_are "the tag twice is defined in src/base/a.h src/plan/c.h"
}

for test in the_library_has_no_cycle references_point_down each_file_of_the_runtime_has_a_header \
    no_struct_tag_is_defined_twice a_cycle_through_a_call_an_address_and_data_is_named \
    an_upward_reference_is_caught_at_each_step a_missing_header_is_caught a_doubled_tag_is_caught \
    a_cycle_outside_the_runtime_is_named what_may_release_the_lock_is_marked a_missing_mark_is_caught; do
    check $test $test
done
