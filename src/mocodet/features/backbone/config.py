"""What a network's `config.json` says. Only designs that the tests compare with their reference pass."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from mocodet.core.errors import InputError

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
RESNETS = ("resnet18", "resnet34", "resnet50", "resnet101", "resnet152")
DINOV2_SIZES = {"small": (384, 6, 12), "base": (768, 12, 12), "large": (1024, 16, 24)}
# A key that a file leaves out has the value that `transformers` gives it, which is that of base.
_DINOV2_SIZE_KEYS = ("hidden_size", "num_attention_heads", "num_hidden_layers")
_DINOV2_DESIGN = {
    "hidden_act": "gelu",
    "layer_norm_eps": 1e-6,
    "num_channels": 3,
    "patch_size": 14,
    "use_swiglu_ffn": False,
}


class Design(NamedTuple):
    family: str  # a function of `networks`
    mean: tuple[float, ...] = IMAGENET_MEAN  # of red, green and blue in 0..1
    std: tuple[float, ...] = IMAGENET_STD


def read_design(config: Path, source: str) -> Design:
    """The kind of network and the colours that it expects, or an InputError if it is not one of ours.

    Args:
        config: A `config.json` of timm or `transformers`.
        source: The backbone's name, for messages.

    Example:
        read_design(Path("net/config.json"), "net").family  # "resnet"
    """
    try:
        facts = dict(json.loads(config.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{config}: not a model's configuration ({error})") from None
    if facts.get("architecture") in RESNETS:
        return _resnet(facts, source)
    size = tuple(map(facts.get, _DINOV2_SIZE_KEYS, DINOV2_SIZES["base"], strict=True))
    if facts.get("model_type") == "dinov2" and size in DINOV2_SIZES.values():
        return _dinov2(facts, source)
    raise InputError(
        f"{source}: a backbone must be timm's {', '.join(RESNETS)}, or DINOv2 {', '.join(DINOV2_SIZES)}"
    )


def _resnet(facts: dict[str, Any], source: str) -> Design:
    if facts.get("model_args"):
        raise InputError(f"{source}: a backbone must be a plain ResNet, but this one has model_args")
    colours = facts.get("pretrained_cfg", facts)  # timm's older files have them at the top
    try:
        mean = tuple(map(float, colours.get("mean", IMAGENET_MEAN)))
        std = tuple(map(float, colours.get("std", IMAGENET_STD)))
    except AttributeError, TypeError, ValueError:
        mean = std = ()
    if len(mean) != 3 or len(std) != 3 or min(std) <= 0:
        raise InputError(f"{source}: mean and std must be three numbers each, and std above 0")
    return Design("resnet", mean, std)


def _dinov2(facts: dict[str, Any], source: str) -> Design:
    for key, wanted in _DINOV2_DESIGN.items():
        if facts.get(key, wanted) != wanted:
            raise InputError(
                f"{source}: a backbone must be a DINOv2 whose {key} is {wanted}, not {facts[key]}"
            )
    return Design("dinov2")
