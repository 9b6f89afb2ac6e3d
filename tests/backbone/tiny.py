"""Small random networks in the published layouts, and slow, obvious versions of them."""

import json

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import erf, softmax


def write_network(folder, weights):
    from safetensors.numpy import save_file

    folder.mkdir(parents=True, exist_ok=True)
    config = {"architecture": "resnet18"} if "conv1.weight" in weights else {"model_type": "dinov2"}
    (folder / "config.json").write_text(json.dumps(config))
    save_file({name: own.astype(np.float32) for name, own in weights.items()}, folder / "model.safetensors")
    return folder


def resnet_weights(rng, kernels=(3, 3), width=16):
    weights = {}

    def add(conv, norm, inputs, size):
        weights[f"{conv}.weight"] = rng.normal(0, (2 / inputs) ** 0.5 / size, (width, inputs, size, size))
        for name, centre in {"weight": 1, "bias": 0.1, "running_mean": 0, "running_var": 1}.items():
            weights[f"{norm}.{name}"] = rng.normal(centre, 0.1, width)

    add("conv1", "bn1", 3, 7)
    for layer, block in np.ndindex(4, 2):
        name = f"layer{layer + 1}.{block}"
        for k, size in enumerate(kernels, 1):
            add(f"{name}.conv{k}", f"{name}.bn{k}", width, size)
        if layer and not block:
            add(f"{name}.downsample.0", f"{name}.downsample.1", width, 1)
    return weights


def resnet(w, x):
    """Layers 3 and 4 of a (channel, row, column) image. A block's first 3 x 3 convolution has its stride."""

    def windows(x, size, stride):
        padded = np.pad(x, [(0, 0), *2 * [(size // 2, size // 2)]])
        return sliding_window_view(padded, (size, size), (1, 2))[:, ::stride, ::stride]

    def convolve(x, conv, norm, stride):
        kernel = w[f"{conv}.weight"]
        y = np.einsum("cyxij,fcij->yxf", windows(x, kernel.shape[-1], stride), kernel)
        y = (y - w[f"{norm}.running_mean"]) / np.sqrt(w[f"{norm}.running_var"] + 1e-5)
        return (y * w[f"{norm}.weight"] + w[f"{norm}.bias"]).transpose(2, 0, 1)

    x, outputs = windows(convolve(x, "conv1", "bn1", 2).clip(0), 3, 2).max(axis=(3, 4)), []
    for layer, block in np.ndindex(4, 2):
        name, stride, y = f"layer{layer + 1}.{block}", 2 if layer and not block else 1, x
        sizes = [w[key].shape[-1] for key in w if key.startswith(f"{name}.conv")]
        for k in range(len(sizes)):
            y = convolve(
                y.clip(0), f"{name}.conv{k + 1}", f"{name}.bn{k + 1}", stride if k == sizes.index(3) else 1
            )
        skip = convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", 2) if stride == 2 else x
        outputs.append(x := (skip + y).clip(0))
    return outputs[5], outputs[7]


def dinov2_weights(rng, side=4, depth=128):
    stem = "embeddings.patch_embeddings.projection"
    weights = {
        "embeddings.cls_token": rng.normal(size=(1, 1, depth)),
        "embeddings.position_embeddings": rng.normal(size=(1, 1 + side * side, depth)),
        f"{stem}.weight": rng.normal(0, 0.04, (depth, 3, 14, 14)),
        f"{stem}.bias": rng.normal(0, 0.1, depth),
    }
    linears = [
        *(f"attention.attention.{role}" for role in ("query", "key", "value")),
        "attention.output.dense",
    ]
    for name in ("encoder.layer.0", "encoder.layer.1"):
        for member in (*linears, "mlp.fc1", "mlp.fc2"):
            weights[f"{name}.{member}.weight"] = rng.normal(0, 1.3 / depth**0.5, (depth, depth))
        for k in (1, 2):
            weights[f"{name}.norm{k}.weight"] = rng.normal(1, 0.2, depth)
            weights[f"{name}.layer_scale{k}.lambda1"] = rng.normal(1, 0.3, depth)
    weights["layernorm.weight"] = rng.normal(1, 0.2, depth)
    return weights | {
        key.replace("weight", "bias"): rng.normal(0, 0.2, depth) for key in weights if "weight" in key
    }


def dinov2(w, x):
    """The tokens of an image of the size that the position embeddings have."""

    def norm(x, name):
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    def linear(x, name):
        return x @ w[f"{name}.weight"].reshape(len(w[f"{name}.bias"]), -1).T + w[f"{name}.bias"]

    patches = sliding_window_view(x, (3, 14, 14))[0, ::14, ::14].reshape(-1, 3 * 14 * 14)
    x = np.vstack([w["embeddings.cls_token"][0], linear(patches, "embeddings.patch_embeddings.projection")])
    x = x + w["embeddings.position_embeddings"][0]
    for name in ("encoder.layer.0", "encoder.layer.1"):
        y = norm(x, f"{name}.norm1")
        heads = (
            np.hsplit(linear(y, f"{name}.attention.attention.{role}"), 2)
            for role in ("query", "key", "value")
        )
        y = np.hstack([softmax(q @ k.T / 8, axis=1) @ v for q, k, v in zip(*heads, strict=True)])
        x = x + linear(y, f"{name}.attention.output.dense") * w[f"{name}.layer_scale1.lambda1"]
        y = linear(norm(x, f"{name}.norm2"), f"{name}.mlp.fc1")
        x = x + linear(y * (1 + erf(y / 2**0.5)) / 2, f"{name}.mlp.fc2") * w[f"{name}.layer_scale2.lambda1"]
    return norm(x, "layernorm")
