"""The models of the PyTorch benchmark, with seeded weights. Each workload is a step, and an input to change."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional


class Workload(NamedTuple):
    step: Callable[[], Tensor]
    feed: Callable[[], object]  # draws another input
    state: list[Tensor]  # that a step changes


Compiler = Callable[[Callable[..., Tensor]], Callable[..., Tensor]]

# ---- A Llama of 135M parameters, which decodes one token ----

WIDTH, HIDDEN, HEADS, KEY_HEADS, HEAD, LAYERS, WORDS, CONTEXT = 576, 1536, 9, 3, 64, 30, 49152, 256


def weights(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.randn(shape) * shape[-1] ** -0.5, requires_grad=False)


def summed_products(x: Tensor, matrix: Tensor) -> Tensor:
    """A linear layer that Inductor writes in Triton, and does not leave to cuBLAS."""
    return torch.sum(matrix.float() * x.float(), dim=1).type_as(x).unsqueeze(0)


def normalised(x: Tensor, gain: Tensor) -> Tensor:
    wide = x.float()
    return (wide * torch.rsqrt(wide.square().mean(dim=-1, keepdim=True) + 1e-5)).type_as(x) * gain


def rotated(x: Tensor, cosines: Tensor, sines: Tensor) -> Tensor:
    low, high = x.chunk(2, dim=-1)
    return x * cosines + torch.cat([-high, low], dim=-1) * sines


class DecoderLayer(nn.Module):
    def __init__(self, linear: Callable[[Tensor, Tensor], Tensor]) -> None:
        super().__init__()
        self.linear = linear
        self.gains = nn.Parameter(1 + torch.randn(2, WIDTH) / 10, requires_grad=False)
        self.query, self.out = weights(WIDTH, WIDTH), weights(WIDTH, WIDTH)
        self.key, self.value = weights(KEY_HEADS * HEAD, WIDTH), weights(KEY_HEADS * HEAD, WIDTH)
        self.gate, self.up, self.down = weights(HIDDEN, WIDTH), weights(HIDDEN, WIDTH), weights(WIDTH, HIDDEN)
        self.keys, self.values = (nn.Buffer(torch.randn(1, KEY_HEADS, CONTEXT, HEAD)) for _ in range(2))

    def attend(self, x: Tensor, position: Tensor, turn: tuple[Tensor, Tensor], mask: Tensor) -> Tensor:
        queries, key, value = (
            self.linear(x, m).view(1, KEY_HEADS, -1, HEAD) for m in (self.query, self.key, self.value)
        )
        self.keys.index_copy_(2, position, rotated(key, *turn))
        self.values.index_copy_(2, position, value)
        mixed = functional.scaled_dot_product_attention(rotated(queries, *turn), self.keys, self.values, mask)
        return self.linear(mixed.reshape(1, WIDTH), self.out)

    def forward(self, x: Tensor, position: Tensor, turn: tuple[Tensor, Tensor], mask: Tensor) -> Tensor:
        x = x + self.attend(normalised(x, self.gains[0]), position, turn, mask)
        y = normalised(x, self.gains[1])
        return x + self.linear(functional.silu(self.linear(y, self.gate)) * self.linear(y, self.up), self.down)


class Decoder(nn.Module):
    def __init__(self, linear: Callable[[Tensor, Tensor], Tensor]) -> None:
        super().__init__()
        self.words, self.gain = weights(WORDS, WIDTH), nn.Buffer(torch.ones(WIDTH))
        angles = (torch.arange(CONTEXT)[:, None] * torch.logspace(0, -5, HEAD // 2)).tile(2)
        self.cosines, self.sines = nn.Buffer(angles.cos()), nn.Buffer(angles.sin())
        self.layers = nn.ModuleList(DecoderLayer(linear) for _ in range(LAYERS))

    def forward(self, token: Tensor, position: Tensor) -> Tensor:
        x, turn = functional.embedding(token, self.words), (self.cosines[position], self.sines[position])
        mask = ((torch.arange(CONTEXT, device=x.device) > position) * -1e4).type_as(x).view(1, 1, 1, CONTEXT)
        for layer in self.layers:
            x = layer(x, position, turn, mask)
        return functional.linear(normalised(x, self.gain), self.words)


def llama(compiler: Compiler, linear: Callable[[Tensor, Tensor], Tensor] = functional.linear) -> Workload:
    model = Decoder(linear).bfloat16()
    token, position, run = torch.tensor([1]), torch.tensor([100]), compiler(model)
    caches = [cache for layer in model.layers for cache in layer.buffers()]
    return Workload(lambda: run(token, position), lambda: (token.random_(WORDS), position.random_(CONTEXT)), caches)


def triton_llama(compiler: Compiler) -> Workload:
    return llama(compiler, summed_products)


# ---- BERT-base, over 32 tokens ----


class EncoderLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.projections = nn.ModuleList(nn.Linear(768, 768) for _ in range(3))
        self.out, self.first_norm, self.second_norm = nn.Linear(768, 768), nn.LayerNorm(768), nn.LayerNorm(768)
        self.feed_forward = nn.Sequential(nn.Linear(768, 3072), nn.GELU(), nn.Linear(3072, 768))

    def forward(self, x: Tensor) -> Tensor:
        queries, keys, values = (project(x).unflatten(2, (12, 64)).transpose(1, 2) for project in self.projections)
        mixed = functional.scaled_dot_product_attention(queries, keys, values).transpose(1, 2).flatten(2)
        x = self.first_norm(x + self.out(mixed))
        y: Tensor = self.second_norm(x + self.feed_forward(x))
        return y


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.positions = nn.Embedding(30522, 768), weights(32, 768)
        self.layers = nn.Sequential(nn.LayerNorm(768), *(EncoderLayer() for _ in range(12)))

    def forward(self, tokens: Tensor) -> Tensor:
        y: Tensor = self.layers(self.words(tokens) + self.positions)
        return y


def bert(compiler: Compiler) -> Workload:
    tokens, run = torch.randint(30522, (1, 32)), compiler(Encoder().bfloat16().requires_grad_(False))
    return Workload(lambda: run(tokens), lambda: tokens.random_(30522), [])


# ---- torchvision's ----


def vision(name: str, batch: int, compiler: Compiler, **options: bool) -> Workload:
    import torchvision  # type: ignore[import-untyped, import-not-found, unused-ignore]

    model = torchvision.models.get_model(name, **options).eval().requires_grad_(False)
    for layer in model.modules():
        if isinstance(layer, nn.Conv2d):  # The default lets the activations fade to nothing.
            nn.init.kaiming_uniform_(layer.weight)
    run = compiler(model.to(torch.half, memory_format=torch.channels_last))
    images = torch.randn(batch, 3, 224, 224).to(torch.half, memory_format=torch.channels_last)
    return Workload(lambda: run(images), images.normal_, [])


def googlenet(compiler: Compiler) -> Workload:
    return vision("googlenet", 1, compiler, aux_logits=False, init_weights=False)


# ---- Training ----


def training(widths: list[int], batch: int, compiler: Compiler) -> Workload:
    layers = [layer for pair in itertools.pairwise(widths) for layer in (nn.Linear(*pair), nn.GELU())]
    model = nn.Sequential(*layers[:-1])
    optimiser, run = torch.optim.Adam(model.parameters(), capturable=True), compiler(model)
    inputs, labels = torch.randn(batch, widths[0]), torch.randint(widths[-1], (batch,))

    def step() -> Tensor:
        optimiser.zero_grad()
        loss = functional.cross_entropy(run(inputs), labels)
        torch.autograd.backward(loss)
        optimiser.step()
        return loss.detach()

    step()
    moments = [tensor for state in optimiser.state.values() for tensor in state.values()]
    return Workload(step, inputs.normal_, [weight.detach() for weight in model.parameters()] + moments)


def short_chain(length: int, compiler: Compiler) -> Workload:
    """Each op needs the one before, and none has PTX, so Reel can only lose."""
    x = torch.randn(1024)

    def chain(y: Tensor) -> Tensor:
        for _ in range(length):
            y = y.sin()
        return y

    run = compiler(chain)
    return Workload(lambda: run(x), x.normal_, [])
