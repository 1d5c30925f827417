"""A device's ops other than launches: transfers, GEMM, FFT, random numbers, branches and loops."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from . import _nvidia
from ._arguments import value_arg
from ._buffer import Buffer, use
from ._context import Context, Needs, ordered
from ._graph import Graph
from ._native import ArgumentError, Owner, ffi, integer, kind_of, lib, result
from ._values import Parameter, element_of, float_bytes
from ._waiting import interruptible, wait_for

REAL_TYPES = {"float32": lib.REEL_F32, "float64": lib.REEL_F64, "float16": lib.REEL_F16, "bfloat16": lib.REEL_BF16}
PARTS = {"complex64": "float32", "complex128": "float64"}


def real(value: Any, role: str) -> float:
    float_bytes(Parameter(role, "float", 8), value)
    return float(value)


def real_type(buffer: Buffer, role: str, allowed: Sequence[str]) -> int:
    if buffer.dtype not in allowed:
        raise ArgumentError(f"{role} must hold one of {', '.join(allowed)}, but holds {buffer.dtype}")
    return int(REAL_TYPES[PARTS.get(buffer.dtype, buffer.dtype)])


def gemm_layout(a: Buffer, b: Buffer, c: Buffer, transpose_a: bool, transpose_b: bool) -> dict[str, Any]:
    for role, matrix in ("a", a), ("b", b), ("c", c):
        if len(matrix.shape) < 2:
            raise ArgumentError(f"{role} must be a matrix or a batch of them, but has the shape {matrix.shape}")
    m, k = a.shape[:-3:-1] if transpose_a else a.shape[-2:]
    rows, n = b.shape[:-3:-1] if transpose_b else b.shape[-2:]
    batch = a.shape[:-2] or b.shape[:-2]
    if rows != k or b.shape[:-2] not in ((), batch) or b.dtype != a.dtype:
        raise ArgumentError(f"b, {b.shape} of {b.dtype}, does not fit a, {a.shape} of {a.dtype}")
    if c.shape != (*batch, m, n):
        raise ArgumentError(f"c must have the shape {(*batch, m, n)}, but has {c.shape}")
    sizes = {"m": m if math.prod(batch) else 0, "n": n, "k": k, "batch": math.prod(batch)}
    strides = {"stride_a": m * k * (len(a.shape) > 2), "stride_b": k * n * (len(b.shape) > 2), "stride_c": m * n}
    types = {"type": real_type(a, "a", [*REAL_TYPES]), "type_c": real_type(c, "c", [*REAL_TYPES])}
    return {**sizes, **strides, **types, "row_major": True, "transpose_a": transpose_a, "transpose_b": transpose_b}


def fft_layout(to: Buffer, source: Buffer, inverse: bool, axes: int) -> dict[str, Any]:
    types = [*PARTS, *PARTS.values()]
    precision = real_type(source, "the source", types)
    if real_type(to, "the destination", types) != precision or not (to.dtype in PARTS or source.dtype in PARTS):
        raise ArgumentError(f"no FFT leads from a source of {source.dtype} to a destination of {to.dtype}")
    kind, signal, spectrum = lib.REEL_FFT_INVERSE if inverse else lib.REEL_FFT_FORWARD, source, to
    if to.dtype not in PARTS:
        kind, signal, spectrum = lib.REEL_FFT_C2R, to, source
    elif source.dtype not in PARTS:
        kind = lib.REEL_FFT_R2C
        if inverse:
            raise ArgumentError("the source of an inverse FFT must be complex")
    shape = signal.shape
    axes = integer(axes, "axes", 1, min(3, len(shape)))
    wanted = shape if signal.dtype in PARTS else (*shape[:-1], shape[-1] // 2 + 1)
    if spectrum.shape != wanted or 0 in shape[-axes:]:
        role = "the destination" if spectrum is to else "the source"
        raise ArgumentError(f"{role} must have the shape {wanted}, with no empty axis, but has {spectrum.shape}")
    return {"kind": kind, "type": precision, "size": shape[-axes:], "batch": math.prod(shape[:-axes])}


class Generator(Owner):
    """cuRAND's Philox stream, from Device.generator. Its position is on the device, so every replay draws on."""

    def __init__(self, context: Context, handle: Any) -> None:
        self._own(handle)
        self._context = context

    def _output(self, to: Any) -> tuple[Buffer, Needs]:
        needs = Needs()
        needs.objects.append(self)
        return use(self._context, needs, to, "the destination", writes=True), needs

    def seek(self, seed: int, position: int = 0) -> None:
        """Sets the seed and the position, in 32-bit words. A recorded seek does so in every replay."""
        needs = Needs()
        needs.objects.append(self)
        arguments = self._handle, integer(seed, "the seed"), integer(position, "the position")
        self._context._submit(lib.reel_rng_seek, arguments, needs)

    def bits(self, to: Any) -> None:
        """Fills an array with the next 32-bit words."""
        buffer, needs = self._output(to)
        self._context._submit(lib.reel_rng_bits, (self._handle, buffer._handle), needs)

    def uniform(self, to: Any) -> None:
        """Fills an array of float32 or float64 with numbers in (0, 1]."""
        buffer, needs = self._output(to)
        kind = real_type(buffer, "the destination", [*PARTS.values()])
        self._context._submit(lib.reel_rng_uniform, (self._handle, kind, buffer._handle), needs)

    def normal(self, to: Any, mean: float = 0.0, deviation: float = 1.0) -> None:
        """Fills an array of float32 or float64 with normally distributed numbers."""
        buffer, needs = self._output(to)
        kind = real_type(buffer, "the destination", [*PARTS.values()])
        arguments = self._handle, kind, real(mean, "the mean"), real(deviation, "the deviation"), buffer._handle
        self._context._submit(lib.reel_rng_normal, arguments, needs)


class Ops(Context):
    """The part of a Device that makes ops. Each is queued without blocking, or recorded, unless it says otherwise."""

    _newest_cuda: int  # the major version whose libraries the GPU and its driver can run

    def copy(self, to: Any, source: Any) -> None:
        """Copies the bytes of an array to another of the same size."""
        needs = Needs()
        arguments = use(self, needs, to, "the destination", writes=True), use(self, needs, source, "the source")
        self._submit(lib.reel_copy, [buffer._handle for buffer in arguments], needs)

    def fill(self, to: Any, value: Any) -> None:
        """Sets every element to a number, which may be a reel.Named."""
        needs = Needs()
        buffer = use(self, needs, to, "the destination", writes=True)
        arg = value_arg(needs, element_of(buffer.dtype, buffer._array.item_size, "the value"), value)
        self._submit(lib.reel_fill, (buffer._handle, arg), needs)

    def upload(self, to: Any, data: Any) -> None:
        """Copies bytes or a NumPy array of the same size from the host. It takes them now, and a graph replays them."""
        needs = Needs()
        buffer = use(self, needs, to, "the destination", writes=True)
        try:
            view = memoryview(data)
        except TypeError:
            raise ArgumentError(f"the data must be bytes or a NumPy array, but is {kind_of(data)}") from None
        if view.format.startswith((">", "O")):
            raise ArgumentError("the data is big-endian or holds Python's objects, which a kernel cannot read")
        taken = view.tobytes() if self._thread.step or not view.c_contiguous else view
        self._submit(lib.reel_upload, (buffer._handle, ffi.from_buffer(taken), view.nbytes), needs)

    def download(self, source: Any) -> bytearray:
        """Blocks until it can give an array's bytes. It cannot be captured."""
        self._prepare_to_run("a download")
        needs = Needs()
        buffer = use(self, needs, source, "the source")
        data, queues = bytearray(buffer.nbytes), self._queues_for(needs, None)
        with ordered(queues[0], queues):
            wait_for(lib.reel_download, queues[0]._handle, ffi.from_buffer(data), buffer._handle, len(data))
        return data

    def gemm(
        self,
        a: Any,
        b: Any,
        c: Any,
        *,
        alpha: float = 1.0,
        beta: float = 0.0,
        transpose_a: bool = False,
        transpose_b: bool = False,
        allow_tf32: bool = False,
    ) -> None:
        """c = alpha a @ b + beta c. Axes before the last two are a batch, which `a` or `b` may lack."""
        needs = Needs()
        a, b, c = use(self, needs, a, "a"), use(self, needs, b, "b"), use(self, needs, c, "c", writes=True)
        fields = gemm_layout(a, b, c, bool(transpose_a), bool(transpose_b))
        layout = ffi.new("reel_gemm_layout *", {**fields, "allow_tf32": bool(allow_tf32)})
        if self._is_gpu:
            _nvidia.load("CUBLAS", self._newest_cuda)
        arguments = layout, real(alpha, "alpha"), a._handle, b._handle, real(beta, "beta"), c._handle
        self._submit(lib.reel_gemm, arguments, needs)

    def fft(self, to: Any, source: Any, *, inverse: bool = False, axes: int = 1) -> None:
        """Transforms the last one to three axes, unscaled. The others are a batch. A real source gives n // 2 + 1
        complex numbers along the last axis, and a real destination takes as many, always by the inverse transform."""
        needs = Needs()
        to, source = use(self, needs, to, "the destination", writes=True), use(self, needs, source, "the source")
        layout = ffi.new("reel_fft_layout *", fft_layout(to, source, inverse, axes))
        if self._is_gpu:
            _nvidia.load("CUFFT", self._newest_cuda)
        if layout.batch:  # to the C interface, 0 means one
            self._submit(lib.reel_fft, (layout, to._handle, source._handle), needs)

    def generator(self, seed: int) -> Generator:
        """Makes a generator of random numbers, at position 0."""
        arguments = self._handle, integer(seed, "the seed")
        return interruptible(lambda: Generator(self, result("reel_rng", lib.reel_rng_create, *arguments)))

    def _conditional(self, selector: Any, bodies: Sequence[Graph | None]) -> tuple[Any, list[Any], Needs]:
        needs = Needs()
        buffer = use(self, needs, selector, "the selector")
        if buffer.dtype not in ("int32", "uint32"):
            raise ArgumentError(f"the selector must hold int32 or uint32, but holds {buffer.dtype}")
        for body in bodies:
            if isinstance(body, Graph):
                needs.add(body._needs)
                needs.objects.append(body)
            elif body is not None:
                raise ArgumentError(f"a body must be a reel.Graph or None, but is {kind_of(body)}")
        return buffer._handle, [body._ready() if body else {"id": 0} for body in bodies], needs

    def loop(self, selector: Any, body: Graph, max_rounds: int) -> None:
        """Runs `body` while the selector's first element is not 0, which the device tests before each round."""
        handle, bodies, needs = self._conditional(selector, [body])
        self._submit(lib.reel_while, (handle, *bodies, integer(max_rounds, "max_rounds")), needs)

    def branch(self, selector: Any, then: Graph | None, otherwise: Graph | None = None) -> None:
        """Runs `then` if the selector's first element is not 0, and else `otherwise`. The device decides."""
        handle, bodies, needs = self._conditional(selector, [then, otherwise])
        self._submit(lib.reel_if, (handle, *bodies), needs)

    def switch(self, selector: Any, cases: Sequence[Graph | None]) -> None:
        """Runs the case that the selector's first element counts to, or nothing. The device decides."""
        if not isinstance(cases, Sequence):
            raise ArgumentError(f"the cases must be a list of graphs, but are {kind_of(cases)}")
        handle, bodies, needs = self._conditional(selector, cases)
        self._submit(lib.reel_switch, (handle, bodies, len(bodies)), needs)
