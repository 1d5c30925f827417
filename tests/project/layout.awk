# Prints each include of the given files that does not point down the layout. A layer is a folder of src/ or of
# src/runtime/, or a file that lies in src/ itself.
BEGIN {
    below["kernels"] = ""
    below["base"] = "kernels/"
    below["image"] = below["base"] " base/"
    below["ptx"] = below["image"] " image/"
    below["ir"] = below["ptx"] " ptx/"
    below["plan"] = below["ir"] " ir/"
    below["device.h"] = below["plan"] " plan/"
    below["cpu"] = below["device.h"] " device.h"
    below["cuda"] = below["cpu"]
    below["run"] = below["cuda"] " cuda/"
    below["runtime/core"] = below["cpu"]
    below["runtime/stream"] = below["runtime/core"] " runtime/core/"
    below["runtime/graph"] = below["runtime/stream"] " runtime/stream/"
    below["ops"] = below["cpu"] " runtime/"
    below["observe"] = below["cpu"] " runtime/ ops/"
    below["open.c"] = below["observe"] " observe/ cpu/cpu.h cuda/gpu.h"
    below["inspect"] = below["observe"] " observe/ cpu/ cuda/"
}

function may_include(layer, name,    allowed, count, i) {
    count = split(below[layer] " " layer "/", allowed, " ")
    for (i = 1; i <= count; i++)
        if (index(name, allowed[i]) == 1) return 1
    return 0
}

FNR == 1 {
    split(FILENAME, parts, "/")
    layer = parts[2] == "runtime" ? parts[2] "/" parts[3] : parts[2]
    if (!(layer in below)) print FILENAME ": " layer " has no place in the layout"
}

/^[ \t]*#[ \t]*include/ && (layer in below) {
    split($0, words, /["<>]/)
    name = words[2]
    # A name that is no file under src/ is the system's, a public header, or one beside the includer.
    ours = (getline line < ("src/" name)) >= 0
    close("src/" name)
    if (name ~ /\.\./ || (ours && !may_include(layer, name)) || (layer == "kernels" && name ~ /^reel\//))
        print FILENAME ":" FNR ": " layer " may not include " name
}
