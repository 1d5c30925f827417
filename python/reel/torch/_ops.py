"""The ATen ops whose accesses are known, and those accesses.

A schema says which arguments an op writes, but not always truly, and it says nothing of other state. So only the ops
named here are trusted. The tests run each one, and fail if it changes a tensor that it is not said to write. An op that
is made of other ops needs no entry, since its parts are seen one by one.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import torch

from ._usage import Usage, elements_of, fills_storage

UNARY = """
    abs acos asin atan ceil cos cosh erf erfc exp exp2 expm1 floor gelu hardsigmoid hardswish hardtanh elu leaky_relu
    log log10 log1p log2 logical_not mish neg reciprocal relu round rsqrt sigmoid sign sgn silu sin sinh softplus sqrt
    tan tanh trunc isnan nan_to_num bitwise_not zero
"""
BINARY = """
    add sub mul div pow atan2 fmod remainder floor_divide maximum minimum clamp clamp_min clamp_max eq ne lt le gt ge
    logical_and logical_or bitwise_and bitwise_or bitwise_xor copy
"""
OTHER = """
    addcdiv addcmul lerp where masked_fill fill threshold arange tril triu flip roll cat glu _prelu_kernel
    sum mean prod amax amin max min argmax argmin all any var var_mean linalg_vector_norm norm cumsum topk sort
    _softmax _log_softmax native_layer_norm native_group_norm native_batch_norm _fused_rms_norm
    index index_select _index_put_impl index_copy index_add gather scatter scatter_add
    avg_pool2d max_pool2d_with_indices _adaptive_avg_pool2d upsample_nearest2d upsample_bilinear2d reflection_pad2d
    im2col col2im nll_loss_forward mse_loss
    native_dropout bernoulli uniform normal exponential random
    gelu_backward silu_backward sigmoid_backward tanh_backward threshold_backward hardswish_backward hardtanh_backward
    hardsigmoid_backward leaky_relu_backward native_dropout_backward _softmax_backward_data _log_softmax_backward_data
    native_layer_norm_backward native_group_norm_backward native_batch_norm_backward _fused_rms_norm_backward
    embedding_dense_backward avg_pool2d_backward max_pool2d_with_indices_backward nll_loss_backward mse_loss_backward
    _fused_adam _fused_adamw _fused_sgd
"""
LIBRARY_CALLS = """
    mm addmm _addmm_activation bmm baddbmm addmv dot convolution convolution_backward
    cudnn_batch_norm cudnn_batch_norm_backward
    _scaled_dot_product_flash_attention _scaled_dot_product_flash_attention_backward
    _scaled_dot_product_efficient_attention _scaled_dot_product_efficient_attention_backward
    _scaled_dot_product_cudnn_attention _scaled_dot_product_cudnn_attention_backward
"""
TRUSTED = frozenset((UNARY + BINARY + OTHER + LIBRARY_CALLS).split())

# Batch norm writes these arguments, and its schemas do not say so.
WRITTEN_UNSAID = frozenset({"running_mean", "running_var", "reserveSpace"})


def family_of(op: torch._ops.OpOverload) -> str:
    """The entry above that stands for it: `add` also for `add_` and `_foreach_add`."""
    return str(op.overloadpacket.__name__).removeprefix("_foreach_").removesuffix("_")


def has_own_kernel(op: torch._ops.OpOverload) -> bool:
    """Some forms are made of other ops, and some exist only in TorchScript."""
    keys = "CUDA", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional"
    has_kernel_for = functools.partial(torch._C._dispatch_has_kernel_for_dispatch_key, op.name())
    return torch._C._dispatch_has_kernel(op.name()) and any(map(has_kernel_for, keys))


def trusted_ops() -> Iterator[torch._ops.OpOverload]:
    """Every form of them that this torch has."""
    for family in sorted(TRUSTED):
        for name in family, f"{family}_", f"_foreach_{family}", f"_foreach_{family}_":
            if packet := getattr(torch.ops.aten, name, None):
                yield from filter(has_own_kernel, (getattr(packet, overload) for overload in packet.overloads()))


def tensors_in(value: Any) -> list[torch.Tensor]:
    """Those that have elements."""
    items = value if isinstance(value, list | tuple) else [value]
    return [item for item in items if isinstance(item, torch.Tensor) and item.numel()]


def is_passed_by_value(tensor: torch.Tensor, has_gpu_tensors: bool) -> bool:
    """A GPU op reads a single number in the host's pageable memory when it is launched."""
    return has_gpu_tensors and tensor.is_cpu and tensor.dim() == 0 and not tensor.is_pinned()


def usage_of(op: torch._ops.OpOverload, args: tuple[Any, ...], kwargs: dict[str, Any], result: Any) -> Usage:
    """For a call that has returned, since it may have resized its `out`."""
    used: list[tuple[torch.Tensor, bool]] = []
    for index, parameter in enumerate(op._schema.arguments):
        writes = bool(parameter.alias_info and parameter.alias_info.is_write) or parameter.name in WRITTEN_UNSAID
        used += [
            (tensor, writes) for tensor in tensors_in(args[index] if index < len(args) else kwargs.get(parameter.name))
        ]
    outputs = tensors_in(result)
    used += [(tensor, True) for tensor in outputs]
    has_gpu_tensors = any(tensor.is_cuda for tensor, _ in used)
    accesses = [elements_of(*pair) for pair in used if not is_passed_by_value(pair[0], has_gpu_tensors)]
    # An op in place may be the first to touch a new tensor, as `fill_` is in `torch.ones`.
    whole = [(tensor, tensor.nbytes) for tensor in outputs if fills_storage(tensor)]
    return Usage(accesses, whole, calls_library=family_of(op) in LIBRARY_CALLS.split())
