"""CuPy's RawKernels. CuPy keeps only their cubins, so each is compiled again for the PTX that Reel needs."""

from __future__ import annotations

import importlib
import re
import sys
from typing import TYPE_CHECKING, Any

from ._kernel import Kernel
from ._native import Error, Owner, lib, pointer, result

if TYPE_CHECKING:
    from ._device import Device

VARIABLE = re.compile(rb"^(?:\.\w+ +)*?\.(?:global|const) +(?:\.\S+ +(?:\d+ +)?)+([\w$]+).*", re.MULTILINE)
# Of the compiler's own constants, such as the texts of printf and the tables of sin.
COMPILER_PREFIXES = (b"$str", b"__cudart_", b"__unnamed_", b"__const_")


def uses_variables(ptx: bytes) -> bool:
    """Headers declare many that no code uses."""
    declared = {name for name in VARIABLE.findall(ptx) if not name.startswith(COMPILER_PREFIXES)}
    return not declared.isdisjoint(re.findall(rb"[\w$]+", VARIABLE.sub(b"", ptx)))


def ptx_of(raw: Any, device: Device) -> bytes | None:
    """From CuPy's own NVRTC, with the options that CuPy adds, so that the bits are the same. It is None for a kernel
    that CuPy builds in another way."""
    compiler, core = importlib.import_module("cupy.cuda.compiler"), sys.modules["cupy"]._core.core
    state = raw.__getstate__()
    is_plain = state["code"] and state["backend"] == "nvrtc" and not (state["jitify"] or state["translate_cucomplex"])
    if not is_plain or not hasattr(core, "assemble_cupy_compiler_options"):
        return None
    options = core.assemble_cupy_compiler_options(state["options"])
    options += ("-ftz=true", "--device-as-default-execution-space")
    options += (f"-arch=compute_{device._hardware.compute_capability}",)
    program = compiler._NVRTCProgram(state["code"], "kern.cu", name_expressions=state["name_expressions"], method="ptx")
    try:
        ptx, _ = program.compile(options)
    except compiler.CompileException:
        return None  # CuPy's own build says why, if it fails too
    return ptx.encode() if isinstance(ptx, str) else bytes(ptx)


def function_of(raw: Any, device: Device) -> Any:
    with sys.modules["cupy"].cuda.Device(device._hardware.ordinal):
        return raw.kernel


class Function(Owner):
    def __init__(self, device: Device, raw: Any) -> None:
        self.original = function_of(raw, device)
        self._own(result("reel_kernel", lib.reel_kernel_wrap, device._handle, pointer(self.original.ptr)))


def load(raw: Any, device: Device) -> Kernel:
    """A second module would have variables of its own, so a kernel whose module uses any runs as CuPy loaded it."""
    ptx = ptx_of(raw, device)
    if ptx and not uses_variables(ptx):
        try:
            module = device.load(ptx)
            module._source = raw.code
            return module[raw.name]
        except Error as failure:
            if failure.status not in ("REEL_UNSUPPORTED", "REEL_COMPILE_FAILED"):
                raise
    function = Function(device, raw)
    return Kernel(device, function._handle, function, raw.code or "")
