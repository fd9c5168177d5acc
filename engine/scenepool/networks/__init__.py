"""The one place that knows which runtime runs a network."""

import ctypes
import os
import sys

from scenepool.errors import InputError
from scenepool.networks.specs import Network, Spec

BATCH_SIZES = {"int8": 4, "float32": 8, "cuda": 32}


def choose_runtime(asked: str | None = None) -> str:
    runtime = asked or os.environ.get("SCENEPOOL_RUNTIME") or ("cuda" if _has_gpu() else "int8")
    if runtime not in BATCH_SIZES:
        raise InputError(f"There is no runtime called {runtime!r}. Use one of: {', '.join(BATCH_SIZES)}.")
    if runtime == "cuda" and not _has_gpu():
        raise InputError("The cuda runtime was asked for, but torch finds no CUDA GPU.")
    return runtime


def load_network(spec: Spec, runtime: str) -> Network:
    if runtime == "int8":
        from scenepool.networks.openvino_runtime import open_network

        return open_network(spec)

    import torch

    from scenepool.networks.torch_runtime import TorchNetwork

    if runtime == "cuda":
        return TorchNetwork(spec, "cuda", torch.float16, BATCH_SIZES[runtime])
    return TorchNetwork(spec, "cpu", torch.float32, BATCH_SIZES[runtime])


def on_zero_gpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def _has_gpu() -> bool:
    if on_zero_gpu():  # There torch always reports a GPU, which only a decorated function may use.
        return False
    # Importing torch takes seconds, so it is asked only where a driver sees a device.
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    if driver.cuInit(0):
        return False
    import torch

    return torch.cuda.is_available()
