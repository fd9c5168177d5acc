import copy
import threading
import time

import numpy as np
import pytest
import torch
from transformers import AutoTokenizer, SiglipVisionConfig, SiglipVisionModel

from scenepool import Engine, InputError, ModelError
from scenepool.arrays import unit
from scenepool.networks import openvino_runtime, quantise
from scenepool.networks.conditioning import ProbePool, SplitMlp, condition, use_convolutions
from scenepool.networks.hub import SIGLIP
from scenepool.networks.specs import IMAGE, TEXT, network_pixels
from scenepool.networks.tokens import token_ids
from scenepool.networks.torch_runtime import TorchNetwork
from scenepool.parallel import cores, map_ahead
from scenepool.scenes import SCENE_PROMPTS
from scenepool.text import TextVectors


@pytest.fixture(scope="module")
def reference():
    return Engine("float32")


def test_tokens_are_those_of_the_checkpoints_own_tokeniser():
    texts = ["A photo of a Küche.", "海滩", "two  spaces", "very long " * 50, "🏖️ plage"]
    tokeniser = AutoTokenizer.from_pretrained(SIGLIP.repository, revision=SIGLIP.revision)
    expected = tokeniser([text.lower() for text in texts], padding="max_length", max_length=64, truncation=True)
    assert token_ids(texts).tolist() == expected.input_ids


def test_int8_agrees_with_float32_on_a_photo_it_was_not_calibrated_on(engine, reference):
    from PIL import Image
    from skimage.data import coffee

    fast, exact = (each.analyse(Image.fromarray(coffee())) for each in (engine, reference))
    assert fast.embedding @ exact.embedding > 0.98
    assert unit(fast.convnext_embedding) @ unit(exact.convnext_embedding) > 0.99
    assert (unit(fast.patches) * unit(exact.patches)).sum(axis=1).mean() > 0.9
    names = ["railway station", "ruelle", "图书馆"]
    fast, exact = (each.text_vectors(names, SCENE_PROMPTS) for each in (engine, reference))
    assert (fast * exact).sum(axis=1).min() > 0.99


def test_the_gpus_half_precision_path_gives_the_same_embedding(reference, beach):
    pixels = network_pixels(beach.photo)[None].copy()
    half = TorchNetwork(IMAGE, "cpu", torch.float16, batch_size=1)(pixels)["embedding"][0]
    assert half @ reference.network(IMAGE)(pixels)["embedding"][0] > 0.999


def test_conditioning_splits_outliers_and_changes_no_output():
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    tower = SiglipVisionModel(SiglipVisionConfig(**sizes, image_size=32)).eval().requires_grad_(False)
    tower.encoder.layers[1].mlp.fc1.bias[5] = 100
    tower.head.attention.in_proj_bias.normal_()
    before = copy.deepcopy(tower)
    condition(tower, torch.randn(4, 3, 32, 32))
    assert isinstance(tower.encoder.layers[1].mlp, SplitMlp)
    assert isinstance(tower.head, ProbePool)
    unseen = torch.randn(2, 3, 32, 32)
    assert torch.allclose(tower(unseen).pooler_output, before(unseen).pooler_output, atol=1e-4)
    use_convolutions(tower)
    assert torch.allclose(tower(unseen).pooler_output, before(unseen).pooler_output, atol=5e-3)


@pytest.mark.parametrize(
    ("cpu", "saturates"),
    [
        ({"architecture": "x86_64", "avx2": True}, True),
        ({"architecture": "x86_64", "avx_vnni": True}, False),
        ({"architecture": "arm64"}, False),
    ],
)
def test_a_cpu_without_vnni_is_told_from_the_others(monkeypatch, cpu, saturates):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: cpu)
    assert quantise.lacks_vnni() is saturates


@pytest.fixture
def builds(monkeypatch, tmp_path):
    """An empty cache whose networks are built in a moment. Lists the builds."""
    done = []

    def build_identity(spec, folder):
        done.append(spec)
        time.sleep(0.2)
        given = openvino_runtime.openvino.opset13.parameter([-1, 4], np.float32)
        doubled = openvino_runtime.openvino.opset13.multiply(given, np.full(4, 2, np.float32))
        openvino_runtime.save_compiled(openvino_runtime.openvino.Model([doubled], [given]), folder / "network.blob")

    monkeypatch.setenv("SCENEPOOL_CACHE", str(tmp_path))
    monkeypatch.setattr(openvino_runtime, "_quantise", build_identity)
    return done


def test_two_starts_at_once_build_one_network(builds):
    networks = []
    starts = [threading.Thread(target=lambda: networks.append(openvino_runtime.open_network(TEXT))) for _ in range(2)]
    for start in starts:
        start.start()
    for start in starts:
        start.join()
    assert (len(builds), len(networks)) == (1, 2)


@pytest.mark.parametrize("name", ["network.blob", "checksum"])
def test_a_damaged_network_is_built_again(builds, tmp_path, name):
    openvino_runtime.open_network(TEXT)
    [file] = tmp_path.glob(f"text-*/{name}")
    file.write_bytes(bytes(len(file.read_bytes())))
    assert openvino_runtime.open_network(TEXT)(np.ones((1, 4), np.float32))["vector"].tolist() == [[2, 2, 2, 2]]
    assert len(builds) == 2


def test_a_failed_build_leaves_no_network_behind(monkeypatch, tmp_path):
    def fill_the_disk(_, folder):
        (folder / "network.blob").write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setenv("SCENEPOOL_CACHE", str(tmp_path))
    monkeypatch.setattr(openvino_runtime, "_quantise", fill_the_disk)
    with pytest.raises(ModelError, match="No space left"):
        openvino_runtime.open_network(TEXT)
    assert list(tmp_path.rglob("network.*")) == []


def test_text_vectors_are_cached_and_a_damaged_cache_is_replaced(engine, monkeypatch, tmp_path):
    tower, loads = engine.network(TEXT), []
    monkeypatch.setenv("SCENEPOOL_CACHE", str(tmp_path))
    (tmp_path / "text-vectors.sqlite").write_bytes(b"junk" * 1000)
    vectors = TextVectors(lambda: loads.append(1) or tower, "int8")
    first = vectors(["plage", "secret"], ["{}"])
    assert np.array_equal(vectors(["secret", "plage"], ["{}"]), first[::-1])
    assert len(loads) == 1
    assert b"secret" not in (tmp_path / "text-vectors.sqlite").read_bytes()


def test_work_is_ordered_and_reads_only_a_little_ahead():
    taken = []
    results = map_ahead(lambda item: item * 2, (taken.append(item) or item for item in range(1000)))
    assert next(results) == 0
    assert len(taken) <= 2 * (cores() + 1)
    assert list(results) == list(range(2, 2000, 2))


def test_an_unknown_runtime_is_refused():
    with pytest.raises(InputError, match="int8, float32, cuda"):
        Engine("tpu")
