"""Export a torch module to OpenVINO and quantise it. Run as a process of its own; each step is a line of output."""

import logging
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import torch

from scenepool.arrays import Array, unit
from scenepool.locations import example_photos
from scenepool.networks.conditioning import condition, use_convolutions
from scenepool.networks.modules import build_module
from scenepool.networks.openvino_runtime import OpenVinoNetwork, openvino, save_compiled
from scenepool.networks.specs import CLASSIFIER, IMAGE, SPECS, Spec, network_pixels
from scenepool.networks.tokens import token_vectors
from scenepool.photo import open_photo
from scenepool.scenes import SCENE_PROMPTS, scene_groups

# Only the linear layers of SigLIP2's encoders are quantised. On the rest, int8 saves little and harms more.
KEPT_IN_FLOAT = [r"(?!.*encoder\.layers).*", ".*scaled_dot_product_attention.*", ".*outliers.*"]
CHECKED = 4
CALIBRATED = 16
LEAST_COSINE = 0.97
OTHER_LANGUAGES = ("plage", "küche", "海滩", "bosque de pinos", "горная дорога", "駅のホーム", "سوق", "rua movimentada")


def samples(spec: Spec) -> Array:
    if spec == IMAGE:
        return np.stack([network_pixels(open_photo(path)) for path in example_photos()])
    names = [*list(scene_groups())[::12], *OTHER_LANGUAGES]
    return token_vectors([SCENE_PROMPTS[i % len(SCENE_PROMPTS)].format(name) for i, name in enumerate(names)])


def lacks_vnni() -> bool:
    """Without VNNI, x86 adds pairs of 8-bit products in 16 bits, which full-range weights overflow."""
    cpu = torch.cpu.get_capabilities()
    return cpu["architecture"] == "x86_64" and not (cpu.get("avx512_vnni") or cpu.get("avx_vnni"))


def quantise(model: openvino.Model, calibration: Array) -> openvino.Model:
    import nncf  # Only after openvino_runtime has switched its telemetry off.
    from nncf.quantization import advanced_parameters as advanced

    nncf.set_log_level(logging.ERROR)
    return nncf.quantize(
        model,
        nncf.Dataset(calibration[:, None]),
        subset_size=len(calibration),
        preset=nncf.QuantizationPreset.MIXED,
        model_type=nncf.ModelType.TRANSFORMER,
        ignored_scope=nncf.Scope(patterns=KEPT_IN_FLOAT, validate=False),
        advanced_parameters=advanced.AdvancedQuantizationParameters(
            smooth_quant_alphas=advanced.AdvancedSmoothQuantParameters(matmul=-1),  # Off: see conditioning.py.
            overflow_fix=advanced.OverflowFix.ENABLE if lacks_vnni() else advanced.OverflowFix.DISABLE,
        ),
    )


def faithful(spec: Spec, path: Path, inputs: Array, expected: Array) -> bool:
    found = OpenVinoNetwork(spec, path)(inputs)[spec.outputs[0]]
    return bool((unit(found) * unit(expected)).sum(axis=1).mean() >= LEAST_COSINE)


@torch.no_grad()
def export(module: torch.nn.Module, example: Array, any_batch: bool = True) -> openvino.Model:
    given = torch.from_numpy(example[: 2 if any_batch else 1])
    program = torch.export.export(module, (given,), dynamic_shapes=[{0: torch.export.Dim.DYNAMIC} if any_batch else {}])
    model = openvino.convert_model(program, input=[[-1 if any_batch else 1, *example.shape[1:]]])
    # Operations come out with names like "linear_85". KEPT_IN_FLOAT goes by the modules that they belong to.
    owners = {node.name: node.meta.get("nn_module_stack", {}).values() for node in program.graph.nodes}
    for operation in model.get_ops():
        paths = [path for path, _ in owners.get(operation.friendly_name.partition("/")[0], ())]
        operation.friendly_name = "/".join([*paths[-1:], operation.friendly_name])
    return model


def build(spec: Spec, target: Path, report: Callable[[str], None]) -> None:
    module = build_module(spec)
    if not spec.quantised:
        save_compiled(export(module, np.ones((2, *spec.takes), np.uint8 if spec == CLASSIFIER else np.float32)), target)
        return
    report("1/3 exporting")
    inputs = samples(spec)
    held_out, calibration = inputs[:CHECKED], inputs[CHECKED:][-CALIBRATED:]
    expected = condition(module, torch.from_numpy(inputs[: 3 * CHECKED]))[0][:CHECKED].numpy()
    if lacks_vnni():
        use_convolutions(module)
    # At a fixed size the convolutions need no copies of their inputs, which gains more than batching would.
    exported = export(module, held_out, any_batch=not lacks_vnni())
    report("2/3 quantising")
    save_compiled(quantise(exported, calibration), target)
    report("3/3 checking against float32")
    if not faithful(spec, target, held_out, expected):
        report("int8 is not accurate on this CPU, so the network stays in floating point")
        save_compiled(export(build_module(spec), held_out), target)


if __name__ == "__main__":
    steps = sys.stdout
    with redirect_stdout(sys.stderr):
        wanted = {spec.name: spec for spec in SPECS}[sys.argv[1]]
        build(wanted, Path(sys.argv[2]), lambda step: print(step, file=steps, flush=True))
