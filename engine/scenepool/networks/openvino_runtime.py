"""Run a network in OpenVINO, building its quantised form into the user's cache on first use."""

import hashlib
import logging
import os
import platform
import queue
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
from scenepool.networks.specs import Spec
from scenepool.parallel import cores

# OpenVINO and NNCF report each import to a server unless this module cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino  # noqa: E402

log = logging.getLogger(__name__)
FILES = ("model.xml", "model.bin")


class OpenVinoNetwork:
    def __init__(self, spec: Spec, model: openvino.Model | Path) -> None:
        # Small batches, each on its own cores, beat one large batch spread over all of them.
        self.batch_size = 4
        self._outputs = spec.outputs
        streams = min(cores(), max(2, cores() // 2))
        settings = {"NUM_STREAMS": streams, "INFERENCE_NUM_THREADS": cores(), "ENABLE_CPU_PINNING": False}
        if platform.machine().lower() in ("aarch64", "arm64"):
            # Arm would default to float16, whose range these networks' largest activations could pass.
            settings["INFERENCE_PRECISION_HINT"] = openvino.Type.f32
        compiled = openvino.Core().compile_model(model, "CPU", settings)
        self._requests: queue.LifoQueue[openvino.InferRequest] = queue.LifoQueue()
        for _ in range(streams + 1):
            self._requests.put(compiled.create_infer_request())

    def __call__(self, batch: Array) -> dict[str, Array]:
        request = self._requests.get()
        try:
            results = request.infer([batch]).to_tuple()
        finally:
            self._requests.put(request)
        return {name: np.asarray(result, np.float32) for name, result in zip(self._outputs, results, strict=True)}


def open_network(spec: Spec) -> OpenVinoNetwork:
    folder = cache_folder() / f"{spec.name}-{_key(spec)}"
    if not _is_whole(folder):
        with FileLock(f"{folder}.lock"):
            # Another process may have built it while we waited.
            if not _is_whole(folder):
                _build(spec, folder)
    return OpenVinoNetwork(spec, folder / FILES[0])


def _key(spec: Spec) -> str:
    # The CPU is part of the key because the safe recipe depends on it, and caches get copied between machines.
    core = openvino.Core()
    cpu = [core.get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    return hashlib.sha256(f"{spec} {openvino.__version__} {cpu}".encode()).hexdigest()[:16]


def _checksum(folder: Path) -> bytes:
    total = 0
    for name in FILES:
        with (folder / name).open("rb") as file:
            while block := file.read(1 << 20):
                total = zlib.crc32(block, total)
    return b"%08x" % total


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / "checksum").read_bytes() == _checksum(folder)
    except OSError:
        return False


def _build(spec: Spec, folder: Path) -> None:
    for checkpoint in spec.checkpoints:
        checkpoint.folder()
    log.warning("Preparing the %s network for this CPU. This happens once and takes about a minute.", spec.name)
    try:
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix="building-") as scratch:
            _quantise(spec, Path(scratch))
            (Path(scratch) / "checksum").write_bytes(_checksum(Path(scratch)))
            folder.mkdir(exist_ok=True)
            # The checksum moves last, so a reader never takes half a network for a whole one.
            for name in (*FILES, "checksum"):
                (Path(scratch) / name).replace(folder / name)
    except OSError as error:
        raise ModelError(f"The {spec.name} network could not be saved in {folder.parent}: {error}.") from error


def _quantise(spec: Spec, folder: Path) -> None:
    """In a process of its own, so that torch's gigabytes are given back and NNCF's logs stay off our output."""
    search_path = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-P", "-m", "scenepool.networks.quantise", spec.name, str(folder / FILES[0])]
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
