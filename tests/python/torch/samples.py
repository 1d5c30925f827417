"""Calls that reach every trusted op, forward and backward, on one device."""

import contextlib

import torch
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from reel.torch import _ops


def run_pointwise(device):
    aten = torch.ops.aten
    for names, operands in (_ops.UNARY, 1), (_ops.BINARY, 2):
        for name in names.split():
            dtype = torch.int32 if name.startswith("bitwise") else torch.float32
            tensors = [(torch.rand(6, 8, device=device) * 3).to(dtype)[1:5, ::2] for _ in range(operands)]
            for form in name, f"{name}_":
                if hasattr(aten, form):
                    getattr(aten, form)(*tensors)
            for form in f"_foreach_{name}", f"_foreach_{name}_":
                if hasattr(aten, form):
                    getattr(aten, form)(*[[tensor, tensor.clone()] for tensor in tensors])


def run_without_gradients(device):
    x, y, z = torch.rand(3, 8, 8, device=device)
    index = torch.arange(8, device=device)
    torch.add(x, y, out=torch.empty(0, device=device))
    torch._foreach_addcdiv_([x], [y], [z + 1]), torch._foreach_lerp_([x], [y], 0.5), torch._foreach_norm([x, y])
    x.addcmul_(y, z), torch.where(x > y, x, y), x.masked_fill_(y > z, 1), x.fill_(y[0, 0]), x.uniform_()
    x.tril(), x.triu_(), x.flip(0), x.roll(1), torch.cat([x, y]), F.threshold(x, 0.5, 0)
    x.prod(0), x.amax(0), x.amin(0), x.max(0), x.min(), x.argmax(), x.argmin(), x.all(), x.any(0), x.var(0)
    torch.var_mean(x), torch.linalg.vector_norm(x), x.cumsum(0), x.topk(2), x.sort(), x.mean()
    x[index], x.index_put_((index,), y, accumulate=True), x.index_copy_(0, index, y), x.index_add_(0, index, y)
    x.gather(0, index[None]), x.scatter_(0, index[None], y), x.scatter_add_(0, index[None], y)
    y.bernoulli_(0.5), y.normal_(), y.exponential_(), y.random_(9)
    torch.baddbmm(x[None], y[None], z[None]), torch.addmv(x[0], y, z[0]), x[0] @ y[0], x[None] @ y[None]
    torch._addmm_activation(x[0], y, z)


def run_layers(device):
    def leaf(*shape):
        return torch.rand(shape, device=device, requires_grad=True)

    def statistics():
        return torch.zeros(4, device=device), torch.ones(4, device=device)

    x, rows, labels = leaf(2, 4, 8, 8), leaf(4, 8), torch.arange(4, device=device)
    outputs = [function(x) for function in (F.gelu, F.silu, F.sigmoid, F.tanh, F.relu, F.hardswish, F.hardtanh)]
    outputs += [F.hardsigmoid(x), F.leaky_relu(x), F.glu(x), F.prelu(x, leaf(4)), x.softmax(1)]
    outputs += [torch.native_dropout(x, 0.5, True)[0], F.layer_norm(x, [8], leaf(8), leaf(8))]
    outputs += [F.group_norm(x, 2, leaf(4), leaf(4)), F.rms_norm(x, [8], leaf(8))]
    outputs += [F.batch_norm(x, *statistics(), leaf(4), leaf(4), training=is_on) for is_on in (False, True)]
    outputs += [torch.native_batch_norm(x, leaf(4), leaf(4), *statistics(), True, 0.1, 1e-5)[0]]
    outputs += [F.avg_pool2d(x, 2), F.max_pool2d(x, 2), F.adaptive_avg_pool2d(x, 3), F.unfold(x, 2)]
    outputs += [F.interpolate(x, 5, mode=mode) for mode in ("nearest", "bilinear")] + [F.pad(x, [1] * 4, "reflect")]
    outputs += [F.conv2d(x, leaf(4, 4, 3, 3), leaf(4)), F.linear(rows, leaf(8, 8), leaf(8)), F.embedding(labels, rows)]
    outputs += [F.cross_entropy(rows, labels), F.mse_loss(rows, leaf(4, 8))]
    torch.autograd.backward([output.sum() for output in outputs])
    for optimiser in torch.optim.Adam, torch.optim.AdamW, torch.optim.SGD:
        optimiser([rows], lr=0.1, fused=True).step()


def run_attention(device):
    for backend in SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.CUDNN_ATTENTION:
        inputs = [torch.rand(1, 2, 64, 64, device=device, dtype=torch.half, requires_grad=True) for _ in range(3)]
        with sdpa_kernel(backend) if device == "cuda" else contextlib.nullcontext():
            F.scaled_dot_product_attention(*inputs, dropout_p=0.1).sum().backward()


def run_all(device):
    for run in run_pointwise, run_without_gradients, run_layers, run_attention:
        run(device)
