"""A kernel's parameters. The library knows their sizes, and the source adds their names, signs and pointers."""

from __future__ import annotations

import dataclasses
import re
from typing import Any

from ._native import lib, process, result, text_of
from ._values import Kind, Parameter

COMMENT_OR_TEXT = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
QUALIFIERS = {"const", "volatile", "__restrict__", "__restrict", "__grid_constant__", "std"}
TYPES: dict[str, tuple[Kind, int]] = {
    "bool": ("bool", 1),
    "float": ("float", 4),
    "double": ("float", 8),
    "half": ("float", 2),
    "__half": ("float", 2),
    "nv_bfloat16": ("bfloat", 2),
    "__nv_bfloat16": ("bfloat", 2),
    "int": ("signed", 4),
    "unsigned": ("unsigned", 4),
    "signed char": ("signed", 1),
    "unsigned char": ("unsigned", 1),
    "short": ("signed", 2),
    "unsigned short": ("unsigned", 2),
    "long": ("signed", 8),
    "long long": ("signed", 8),
    "unsigned long": ("unsigned", 8),
    "unsigned long long": ("unsigned", 8),
    "size_t": ("unsigned", 8),
    "ptrdiff_t": ("signed", 8),
    **dict.fromkeys(("float2", "int2", "uint2", "short4", "ushort4", "cuComplex", "cuFloatComplex"), ("vector", 8)),
    **{f"int{8 * size}_t": ("signed", size) for size in (1, 2, 4, 8)},
    **{f"uint{8 * size}_t": ("unsigned", size) for size in (1, 2, 4, 8)},
}


def declarations_in(source: str, name: str) -> list[str]:
    """Of the kernel's parameters, if the source has one plain definition of it. This is no parser of C++: a macro or
    an overload gives nothing, and what it gives is held against the library's description."""
    word = re.escape(name.partition("<")[0].rpartition("::")[2])
    pattern = rf"__global__[^;{{}}]*?\b{word}\s*\(([^()#]*)\)\s*\{{"
    found = re.findall(pattern, COMMENT_OR_TEXT.sub(" ", source))
    redefines_types = re.search(r"#\s*define\s+(float|double|int)\b", source)
    return found[0].split(",") if len(found) == 1 and not redefines_types else []


def declared_type(words: list[str]) -> tuple[Kind, int] | None:
    words = [word for word in words if word not in QUALIFIERS]
    return TYPES.get(" ".join(words).removesuffix(" int"))


def refine(parameter: Parameter, declaration: str, number: int, kernel: str, is_traced: bool) -> Parameter:
    declaration = re.sub(r"(\w+)\s*\[\s*\w*\s*\]\s*$", r"* \1", declaration.partition("=")[0])  # x[] is *x
    words = re.findall(r"\w+|\S", declaration)
    if len(words) < 2 or not words[-1].isidentifier() or words[-1] in TYPES or words[-1] in QUALIFIERS:
        return parameter
    *words, name = words
    changes: dict[str, Any] = {"role": f'argument {number} ({name}) of kernel "{kernel}"'}
    if "*" in words and parameter.takes_arrays:
        changes["kind"] = "pointer"
        if words.count("*") == 1:
            words = words[: words.index("*")]
            changes["may_be_written"] = parameter.may_be_written and (is_traced or "const" not in words)
            kind, size = declared_type(words) or (None, 0)
            if kind in ("float", "bfloat", "signed", "unsigned"):
                changes["points_to"] = f"{'int' if kind in ('signed', 'unsigned') else kind}{8 * size}"
                changes["alignment"] = size
    elif (found := declared_type(words)) and found[1] == parameter.size:
        is_float = found[0] in ("float", "bfloat")
        if parameter.kind in ("bytes", "number", "float" if is_float else "integer"):
            changes["kind"] = found[0]
    return dataclasses.replace(parameter, **changes)


def describe(handle: Any, is_gpu: bool, source: str) -> tuple[str, list[Parameter]]:
    """A kernel's name and its parameters."""
    kinds: dict[int, Kind] = {
        lib.REEL_PARAMETER_INTEGER: "integer",
        lib.REEL_PARAMETER_FLOAT: "float",
        lib.REEL_PARAMETER_POINTER: "pointer",
    }
    description = result("reel_kernel_description *", lib.reel_kernel_describe, handle)
    try:
        name, is_traced = text_of(description.name), not description.untraced
        given = [description.parameters[i] for i in range(description.parameter_count)]
        has_types = not is_gpu or any(one.type in kinds for one in given)
        parameters = [
            Parameter(
                f'argument {number} of kernel "{name}"',
                kinds.get(one.type, "bytes" if has_types or one.size not in (1, 2, 4, 8) else "number"),
                one.size,
                may_be_written=not is_traced or bool(one.access & lib.REEL_ACCESS_WRITE),
            )
            for number, one in enumerate(given, 1)
        ]
    finally:
        process.free(description)
    declarations = declarations_in(source, name)
    if len(declarations) != len(parameters):
        return name, parameters
    pairs = enumerate(zip(parameters, declarations, strict=True), 1)
    return name, [refine(parameter, text, number, name, is_traced) for number, (parameter, text) in pairs]
