"""Run a network in OpenVINO, building its quantised form into the user's cache on first use."""

import hashlib
import logging
import os
import platform
import queue
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
from filelock import FileLock

from scenepool.arrays import Array
from scenepool.errors import ModelError
from scenepool.locations import PACKAGE, cache_folder
from scenepool.networks import BATCH_SIZES
from scenepool.networks.specs import Spec
from scenepool.parallel import cores

# OpenVINO and NNCF report each import to a server unless this module cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino  # noqa: E402

log = logging.getLogger(__name__)
NETWORK_FILE, CHECKSUM_FILE = "network.blob", "checksum"


def _settings() -> dict[str, object]:
    # Small batches, each on its own cores, beat one large batch spread over all of them.
    settings: dict[str, object] = {"NUM_STREAMS": min(cores(), max(2, cores() // 2))}
    settings |= {"INFERENCE_NUM_THREADS": cores(), "ENABLE_CPU_PINNING": False}
    if platform.machine().lower() in ("aarch64", "arm64"):
        # Arm would default to float16, whose range the squares of the largest activations pass.
        settings["INFERENCE_PRECISION_HINT"] = openvino.Type.f32
    return settings


def save_compiled(model: openvino.Model, path: Path) -> None:
    """A compiled network loads five times faster than one that must be compiled."""
    path.write_bytes(openvino.compile_model(model, "CPU", _settings()).export_model().getbuffer())


class OpenVinoNetwork:
    def __init__(self, spec: Spec, path: Path) -> None:
        self._outputs = spec.outputs
        # OpenVINO reads the weights in place, so the mapping must live as long as the network.
        self._mapping = np.memmap(path, np.uint8, "c")
        compiled = openvino.Core().import_model(openvino.Tensor(self._mapping, shared_memory=True), "CPU", _settings())
        self._fixed_size = compiled.input().partial_shape.is_static
        self.batch_size = 1 if self._fixed_size else BATCH_SIZES["int8"]
        self.streams = compiled.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS")
        self._requests: queue.LifoQueue[openvino.InferRequest] = queue.LifoQueue()
        for _ in range(self.streams + 1):
            self._requests.put(compiled.create_infer_request())

    def __call__(self, batch: Array) -> dict[str, Array]:
        request = self._requests.get()
        try:
            parts = [request.infer([part]).to_tuple() for part in (batch[:, None] if self._fixed_size else [batch])]
        finally:
            self._requests.put(request)
        return {name: np.concatenate(each, dtype=np.float32) for name, *each in zip(self._outputs, *parts, strict=True)}


def open_network(spec: Spec) -> OpenVinoNetwork:
    folder = cache_folder() / f"{spec.name}-{_key(spec)}"
    if not _is_whole(folder):
        with FileLock(f"{folder}.lock"):
            # Another process may have built it while we waited.
            if not _is_whole(folder):
                _build(spec, folder)
    return OpenVinoNetwork(spec, folder / NETWORK_FILE)


def _key(spec: Spec) -> str:
    # The recipe and the compiled code depend on the CPU, and caches get copied between machines.
    core = openvino.Core()
    cpu = [core.get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    return hashlib.sha256(f"{spec} {openvino.__version__} {cpu}".encode()).hexdigest()[:16]


def _checksum(folder: Path) -> bytes:
    total = 0
    with (folder / NETWORK_FILE).open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return b"%08x" % total


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / CHECKSUM_FILE).read_bytes() == _checksum(folder)
    except OSError:
        return False


def _build(spec: Spec, folder: Path) -> None:
    for checkpoint in spec.checkpoints:
        checkpoint.folder()
    log.warning("Preparing the %s network for this CPU. This happens once and takes up to a minute.", spec.name)
    try:
        folder.mkdir(exist_ok=True)
        for abandoned in folder.glob("building-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix="building-") as scratch:
            _quantise(spec, Path(scratch))
            (Path(scratch) / CHECKSUM_FILE).write_bytes(_checksum(Path(scratch)))
            # The checksum moves last, so a reader never takes half a network for a whole one.
            for name in (NETWORK_FILE, CHECKSUM_FILE):
                (Path(scratch) / name).replace(folder / name)
    except OSError as error:
        raise ModelError(f"The {spec.name} network could not be saved in {folder.parent}: {error}.") from error


def _quantise(spec: Spec, folder: Path) -> None:
    """In a process of its own, so that torch's gigabytes are given back and NNCF's logs stay off our output."""
    search_path = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-P", "-m", "scenepool.networks.quantise", spec.name, str(folder / NETWORK_FILE)]
    with (
        (folder / "log").open("wb") as errors,
        subprocess.Popen(
            command, env=os.environ | {"PYTHONPATH": search_path}, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as builder,
    ):
        for step in builder.stdout or ():
            log.warning("  %s", step.strip())
    if builder.returncode:
        lines = (folder / "log").read_text(errors="replace").strip().splitlines() or ["it may have run out of memory"]
        raise ModelError(f"The {spec.name} network could not be prepared: {lines[-1]}")
