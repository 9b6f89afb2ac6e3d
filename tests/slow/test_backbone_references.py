"""Every accepted backbone against timm or `transformers`, from the pixels on. Needs the extra `reference`."""

import json

import numpy as np
import pytest
from PIL import Image

from mocodet.data.images import load_image
from mocodet.features.backbone.config import DINOV2_SIZES, RESNETS
from mocodet.features.backbone.embedding import network_input
from mocodet.features.backbone.precision import choose_precision, mean_cosine
from mocodet.features.backbone.weights import Weights

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("backbone_extra")]

WIDTH, HEIGHT = 448, 224  # whole cells of either family, so that neither side resizes
MEGAPIXELS = WIDTH * HEIGHT / 1e6
PUBLISHED_RESNETS = ("resnet18", "resnet34", "resnet50")  # the deeper ones get random weights


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    torch.set_num_threads(1)
    with torch.no_grad():
        yield torch


@pytest.fixture
def image(shared_data):
    path = min((shared_data / "voc07-mini/JPEGImages").iterdir())
    return np.array(Image.fromarray(load_image(path)).resize((WIDTH, HEIGHT)))


def normalised(torch, image, mean, std):
    return torch.tensor((image / 255 - mean) / std, dtype=torch.float32).permute(2, 0, 1)[None]


def write_random_resnet(torch, timm, architecture, folder):
    """With colours of its own. timm would start each block's last scale at 0, which hides the block."""
    from safetensors.torch import save_file

    torch.manual_seed(0)
    model = timm.create_model(architecture, zero_init_last=False)
    for name, scale in model.named_parameters():
        if name.endswith("bn3.weight"):
            scale.uniform_(0.1, 0.3)
    model.train()(torch.randn(2, 3, 64, 64))  # moves the running statistics
    colours = {"mean": [0.5, 0.4, 0.3], "std": [0.5, 0.6, 0.7]}
    (folder / "config.json").write_text(json.dumps({"architecture": architecture, "pretrained_cfg": colours}))
    save_file(model.state_dict(), folder / "model.safetensors")


@pytest.mark.parametrize("architecture", RESNETS)
def test_a_resnet_is_timm_s(torch, image, architecture, tmp_path):
    timm = pytest.importorskip("timm")
    if architecture in PUBLISHED_RESNETS:
        source = f"timm/{architecture}.a1_in1k"
        model = timm.create_model(f"hf-hub:{source}", pretrained=True).eval()
    else:
        write_random_resnet(torch, timm, architecture, source := tmp_path)
        model = timm.create_model(f"local-dir:{source}", pretrained=True).eval()
    pixels = normalised(torch, image, model.pretrained_cfg["mean"], model.pretrained_cfg["std"])
    fine, coarse = model.forward_intermediates(pixels, indices=2, intermediates_only=True)
    functional = torch.nn.functional
    enlarged = functional.interpolate(coarse, fine.shape[2:], mode="bilinear")
    expected = torch.cat([functional.normalize(layer.sqrt()) for layer in (fine, enlarged)], dim=1)

    weights = Weights.find(str(source))
    cells, whole = weights.network()(network_input(weights, MEGAPIXELS, image))
    print("cosine", cosine := mean_cosine(cells, expected[0].permute(1, 2, 0).numpy()))
    assert cosine > 0.9999
    np.testing.assert_allclose(whole.ravel() ** 2, coarse.mean(dim=(0, 2, 3)), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("size", DINOV2_SIZES)
def test_dinov2_is_that_of_transformers(torch, image, size):
    transformers, name = pytest.importorskip("transformers"), f"facebook/dinov2-{size}"
    processor = transformers.AutoImageProcessor.from_pretrained(name)
    pixels = normalised(torch, image, processor.image_mean, processor.image_std)
    tokens = transformers.AutoModel.from_pretrained(name)(pixels).last_hidden_state[0].numpy()

    weights = Weights.find(name)
    ours = network_input(weights, MEGAPIXELS, image)
    chosen = choose_precision(weights, [ours])
    for precision, least in {chosen: 0.97, "float": 0.9999}.items():
        cells, whole = weights.network(precision)(ours)
        cosines = mean_cosine(cells.reshape(tokens[1:].shape), tokens[1:]), mean_cosine(whole, tokens[0])
        print(precision, "cosines", cosines)
        assert min(cosines) > least
    assert size != "small" or chosen == "int8"  # the default backbone keeps its speed
