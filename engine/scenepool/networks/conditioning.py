"""Rewrite SigLIP2's layers into ones that compute the same function, but faster or with less loss in int8.

NNCF's own SmoothQuant also rescales the MLPs' hidden neurons. Most of those never fire on a few calibration
photos, so it magnifies them and they clip in use. Here only the layer norms are smoothed.
"""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from transformers.models.siglip.modeling_siglip import SiglipEncoderLayer, SiglipVisionModel

SMOOTHING = 0.6
OUTLIERS = 16
LEAST_OUTLIER_RATIO = 3.0


class SplitMlp(nn.Module):
    """Gives the few neurons with huge activations (1,800 beside 20) a small layer that can stay in floating point."""

    def __init__(self, mlp: Any, neurons: Tensor) -> None:
        super().__init__()
        self.bulk, self.outliers = mlp, copy.deepcopy(mlp)
        self.outliers.fc1.weight.data = mlp.fc1.weight[neurons]
        self.outliers.fc1.bias.data = mlp.fc1.bias[neurons]
        self.outliers.fc2.weight.data = mlp.fc2.weight[:, neurons]
        self.outliers.fc2.bias = None
        # Silenced and not removed, to keep the matrix sizes that the CPU's kernels are fastest at.
        mlp.fc1.weight[neurons] = mlp.fc1.bias[neurons] = mlp.fc2.weight[:, neurons] = 0

    def forward(self, states: Tensor) -> Tensor:
        return self.bulk(states) + self.outliers(states)


class ProbePool(nn.Module):
    """SigLIP2's pooling head. Its one query is fixed, so no patch needs a key or a value of its own."""

    def __init__(self, head: Any) -> None:
        super().__init__()
        attention = head.attention
        queries, keys, values = attention.in_proj_weight.unflatten(0, (3, attention.num_heads, -1))
        query_bias, _, self.value_bias = attention.in_proj_bias.chunk(3)
        query = (queries @ head.probe.flatten() + query_bias.view(len(keys), -1)) / attention.head_dim**0.5
        self.probes = nn.Parameter(torch.einsum("hd,hdw->wh", query, keys))
        self.values = nn.Parameter(values.transpose(1, 2).contiguous())
        self.out, self.norm, self.mlp = attention.out_proj, head.layernorm, head.mlp

    def forward(self, patches: Tensor) -> Tensor:
        seen = (patches @ self.probes).transpose(1, 2).softmax(-1) @ patches
        pooled = self.out((seen.transpose(0, 1) @ self.values).transpose(0, 1).flatten(1) + self.value_bias)
        return pooled + self.mlp(self.norm(pooled))


class Pointwise(nn.Module):
    """Linear layers, with activations between them, as 1x1 convolutions over the tokens."""

    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*(_convolution(x) if isinstance(x, nn.Linear) else x for x in layers))

    def forward(self, states: Tensor) -> Tensor:
        return self.layers(states.unsqueeze(2).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1, 2)


def _convolution(linear: nn.Linear) -> nn.Conv2d:
    convolution = nn.Conv2d(linear.in_features, linear.out_features, 1, device="meta")
    convolution.weight, convolution.bias = nn.Parameter(linear.weight[..., None, None]), linear.bias
    return convolution


def _encoder_layers(module: nn.Module) -> list[Any]:
    return [layer for layer in module.modules() if isinstance(layer, SiglipEncoderLayer)]


@torch.no_grad()
def use_convolutions(module: nn.Module) -> None:
    """Without VNNI, OpenVINO's int8 matrix product is no faster than float32, and its convolution is twice as fast."""
    for layer in _encoder_layers(module):
        for name in ("q_proj", "k_proj", "v_proj", "out_proj"):
            setattr(layer.self_attn, name, Pointwise(getattr(layer.self_attn, name)))
        owner, name = (layer.mlp, "bulk") if isinstance(layer.mlp, SplitMlp) else (layer, "mlp")
        mlp = getattr(owner, name)
        # The exact GELU is faster there than the checkpoint's tanh form, and differs from it by under 0.0005.
        setattr(owner, name, Pointwise(mlp.fc1, nn.GELU(), mlp.fc2))


def _smooth(norm: nn.LayerNorm, readers: list[nn.Linear], peak: Tensor) -> None:
    """SmoothQuant (Xiao et al. 2023): move part of each channel's range from the activations into the weights."""
    weight_peak = torch.cat([reader.weight for reader in readers]).abs().amax(0)
    scale = peak.clamp(min=1e-3) ** SMOOTHING / weight_peak.clamp(min=1e-5) ** (1 - SMOOTHING)
    norm.weight.div_(scale)
    norm.bias.div_(scale)
    for reader in readers:
        reader.weight.mul_(scale)


@torch.no_grad()
def condition(module: nn.Module, inputs: Tensor) -> tuple[Tensor, ...]:
    """Rewrite the module in place, going by its activations on these inputs. Returns its outputs from before."""
    layers = _encoder_layers(module)
    peaks: dict[nn.Module, Tensor] = {}

    def record(linear: nn.Module, given: tuple[Tensor]) -> None:
        peaks[linear] = given[0].abs().amax((0, 1))

    watched = [linear for layer in layers for linear in (layer.self_attn.q_proj, layer.mlp.fc1, layer.mlp.fc2)]
    hooks = [linear.register_forward_pre_hook(record) for linear in watched]
    outputs = module(inputs)
    for hook in hooks:
        hook.remove()
    for layer in layers:
        attention, mlp = layer.self_attn, layer.mlp
        _smooth(layer.layer_norm1, [attention.q_proj, attention.k_proj, attention.v_proj], peaks[attention.q_proj])
        _smooth(layer.layer_norm2, [mlp.fc1], peaks[mlp.fc1])
        highest, neurons = peaks[mlp.fc2].topk(OUTLIERS + 1)
        if highest[0] > LEAST_OUTLIER_RATIO * highest[-1]:
            layer.mlp = SplitMlp(mlp, neurons[:-1])
    for tower in [part for part in module.modules() if isinstance(part, SiglipVisionModel)]:
        tower.add_module("head", ProbePool(tower.head))
    return outputs
