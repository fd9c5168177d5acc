"""Run a network in torch: half precision on a GPU, or float32 on the CPU as the reference."""

import threading

import torch

from scenepool.arrays import Array
from scenepool.networks.modules import build_module
from scenepool.networks.specs import Spec


class TorchNetwork:
    streams = 1

    def __init__(self, spec: Spec, device: str, dtype: torch.dtype, batch_size: int) -> None:
        self.batch_size = batch_size
        self._outputs = spec.outputs
        self._device = device
        self._module = build_module(spec).to(device, dtype)
        self._turn = threading.Lock()

    def __call__(self, batch: Array) -> dict[str, Array]:
        with self._turn, torch.inference_mode():
            results = self._module(torch.from_numpy(batch).to(self._device))
            return {name: result.float().cpu().numpy() for name, result in zip(self._outputs, results, strict=True)}
