# Prints each function that may release its device's lock but is not declared UNLOCKS. It reads the given files twice:
# first for the marks, and then for the calls. Public functions hold no lock, and need no mark.
function function_name(line) {
    sub(/^[^(]*\(\*/, "", line) # a member that points to a function
    match(line, /[a-z_0-9]+\)?\(/)
    line = substr(line, RSTART, RLENGTH)
    sub(/\)?\($/, "", line)
    return line
}

function calls(line, prefix, name) {
    if (!index(line, name)) return 0 # far quicker than making the expressions
    return line ~ ("(^|[^a-z_0-9>.])" name "\\(") && prefix == "" || prefix != "" && line ~ ("[^s]" prefix name "\\(")
}

BEGIN { everywhere["UNLOCKED"] = 1 }

pass == 1 && /UNLOCKS |WITHOUT_LOCK / && !/^#|^ ?\/?\*/ {
    name = function_name($0)
    marked[name ~ /^rl_/ ? "" : FILENAME, name] = 1
    if (!/UNLOCKS /) next
    if (/^ /) members[name] = 1
    else if (name ~ /^rl_/) everywhere[name] = 1
    else local[FILENAME, name] = 1
}

pass == 2 && /^[A-Za-z].*\(/ && !/^(enum|typedef|_Static)/ { current = function_name($0); next }
pass == 2 && /^}/ { current = "" }

pass == 2 && current != "" && current !~ /^reel_/ && !((current ~ /^rl_/ ? "" : FILENAME, current) in marked) {
    callee = ""
    for (name in everywhere) if (calls($0, "", name)) callee = name
    for (name in members) if (calls($0, "->", name)) callee = name
    for (key in local) if (split(key, parts, SUBSEP) && parts[1] == FILENAME && calls($0, "", parts[2])) callee = parts[2]
    if (callee == "") next
    print FILENAME ": " current " calls " callee ", but is not marked UNLOCKS"
    current = ""
}
