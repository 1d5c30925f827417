"""Other people's models, made from their configurations with seeded weights, give the same bits over 200 replays."""

import pytest
import torch

from .replaying import declared, figure, same_bits

pytestmark = [pytest.mark.usefixtures("gpu"), pytest.mark.filterwarnings("error:Reel")]

LAYERS = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 256}
TEXT = LAYERS | {"vocab_size": 128, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
TRANSFORMERS = {
    "bert": TEXT,
    "roberta": TEXT,
    "albert": TEXT,
    "gpt_neox": TEXT | {"hidden_dropout": 0.1},
    "llama": TEXT | {"num_key_value_heads": 2, "attention_dropout": 0.1},
    "qwen3": TEXT | {"num_key_value_heads": 2, "head_dim": 32},
    "vit": LAYERS | {"image_size": 64, "hidden_dropout_prob": 0.1},
}
TIMM = {
    "resnet18": {"drop_rate": 0.2},
    "mobilenetv3_small_050": {"drop_rate": 0.2},
    "efficientnet_b0": {"drop_path_rate": 0.1},
    "convnext_atto": {"drop_path_rate": 0.1},
    "regnety_002": {},
    "densenet121": {"block_config": (2, 2, 2)},
    "swin_tiny_patch4_window7_224": {"img_size": 64, "depths": (2, 2), "num_heads": (3, 6), "window_size": 4},
}


def build(name):
    """Gives the model, its input, and a function from the one to a tensor."""
    images = torch.randn(4, 3, 64, 64, device="cuda")
    if name in TIMM:
        model = pytest.importorskip("timm").create_model(name, num_classes=16, **TIMM[name]).cuda()
        return model, images, model
    transformers = pytest.importorskip("transformers")
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(name, **TRANSFORMERS[name])).cuda()
    x = images if name == "vit" else torch.randint(1, 100, (2, 16), device="cuda")
    return model, x, lambda x: model(x).last_hidden_state


def training_step(model, x, forward):
    """Gives the step and its state."""
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-4, capturable=True)

    def step():
        optimiser.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, cache_enabled=False):
            y = forward(x)
        y.float().sin().mean().backward()
        optimiser.step()
        return y.detach()

    def state():
        return [*model.parameters(), *model.buffers(), *(t for s in optimiser.state.values() for t in s.values())]

    return step, state


@pytest.fixture(autouse=True)
def without_atomics(monkeypatch):
    """With them, torch's own replays differ from each other."""
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", True)


def check(step, x, state=list):
    graph = same_bits(step, [x], state)
    assert declared(graph) > figure(graph, r"(\d+) are kernels") / 2


@pytest.mark.parametrize("name", [*TRANSFORMERS, *TIMM])
def test_inference(name):
    model, x, forward = build(name)
    model.eval().half()
    x = x.half() if x.is_floating_point() else x
    with torch.inference_mode():
        check(lambda: forward(x), x)


@pytest.mark.parametrize("name", [*TRANSFORMERS, *TIMM])
def test_training(name):
    model, x, forward = build(name)
    step, state = training_step(model.train(), x, forward)
    check(step, x, state)


@pytest.mark.parametrize("name", ["bert", "llama", "resnet18"])
def test_compiled_inference(name):
    model, x, forward = build(name)
    model.eval()
    compiled = torch.compile(forward)
    with torch.no_grad():
        check(lambda: compiled(x), x)


def test_compiled_training():
    model, x, forward = build("vit")
    step, state = training_step(model.train(), x, torch.compile(forward))
    check(step, x, state)
