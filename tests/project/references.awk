# Prints the faults of one kind, chosen with -v find=cycles, upward or headers, in the references between source files.
# Each line of input is a source file, one of its global symbols, and the letter that nm gives the symbol's type.
BEGIN {
    # Every other folder lies below these, at height 0.
    count = split("runtime/core/ runtime/stream/ runtime/graph/ ops/ observe/ open.c inspect/", layers, " ")
}

function height(file,    i) {
    for (i = 1; i <= count; i++)
        if (index(file, "src/" layers[i]) == 1) return i
    return 0
}

function in_runtime(file) {
    return file ~ /^src\/runtime\//
}

# Cycles through these are allowed. A conditional's body holds nodes of every kind, and each vendor's library is loaded
# with the help of the file that chooses between them.
function may_call_back(file) {
    return file ~ /^src\/cuda\/(conditions|blas|fft)\.c$/
}

# A depth-first search. `place` holds the depth of each file on the current path, so a reference to one closes a cycle.
function visit(file, depth,    i, symbol, target, reported) {
    visited[file] = 1
    place[file] = depth
    for (i = 1; i <= use_count[file]; i++) {
        symbol = uses[file, i]
        target = definer[symbol]
        if (target == "" || may_call_back(target) || target in reported) continue
        reported[target] = 1
        path[depth] = file " (uses " symbol ")"
        if (place[target]) print_cycle(target, depth)
        else if (!visited[target]) visit(target, depth + 1)
    }
    place[file] = 0
}

function print_cycle(first, depth,    i, text) {
    for (i = place[first]; i <= depth; i++) text = text path[i] " -> "
    print "a cycle: " text first
}

function print_upward(file,    i, symbol) {
    if (in_runtime(file) && !height(file)) {
        print file " is in none of the runtime's folders"
        return
    }
    for (i = 1; i <= use_count[file]; i++) {
        symbol = uses[file, i]
        if (height(definer[symbol]) > height(file))
            print file " uses " symbol " of " definer[symbol] ", which lies above it"
    }
}

function print_missing_header(file,    header, line) {
    header = file
    sub(/\.c$/, ".h", header)
    if (file in internal && (getline line < header) < 0)
        print file " defines " internal[file] ", but there is no " header
    close(header)
}

!($1 in use_count) {
    files[++file_count] = $1
    use_count[$1] = 0
}

$3 ~ /^[Uvw]$/ {
    uses[$1, ++use_count[$1]] = $2
    next
}

{
    definer[$2] = $1
    # Names that begin with two underscores are the compiler's.
    if ($2 !~ /^__/ && !($2 ~ /^reel_/ && $3 == "T")) internal[$1] = $2
}

END {
    for (n = 1; n <= file_count; n++) {
        if (find == "upward") print_upward(files[n])
        if (find == "cycles" && !may_call_back(files[n]) && !visited[files[n]]) visit(files[n], 1)
        if (find == "headers" && in_runtime(files[n])) print_missing_header(files[n])
    }
}
