"""Spread the analysis of new photos over a Ray cluster. The index is still written here, by one writer."""

import logging
import os
import pickle
from collections.abc import Iterator

from scenepool.engine import Engine
from scenepool.errors import CollectionError, InputError
from scenepool.parallel import batched
from scenepool.results import Failure
from scenepool.search.indexing import Read, read_here
from scenepool.sources import Source

PHOTOS_A_TASK = 16
MOST_CORES_A_WORKER = 2


class Reader:
    """One worker. Ray restarts one that dies and gives its task to another, so each photo comes back once."""

    def __init__(self, known: set[bytes], cores: int) -> None:
        os.environ["LOKY_MAX_CPU_COUNT"] = str(cores)  # What `parallel.cores` goes by.
        self._engine, self._known = Engine(), known

    def __call__(self, task: dict[str, bytes]) -> dict[str, bytes]:
        return {"results": pickle.dumps(list(read_here(self._engine, self._known, pickle.loads(task["sources"]))))}


def read_on_cluster(address: str, known: set[bytes], sources: list[Source]) -> Iterator[Read | Failure]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
        import ray.data
    except ImportError as error:
        raise InputError('--ray needs Ray. In a checkout of scenepool, run: pip install ".[ray]"') from error
    try:
        ray.init(address, ignore_reinit_error=True, logging_level=logging.ERROR, include_dashboard=False)
    except (OSError, ValueError) as error:
        raise CollectionError(f"The Ray cluster at {address} cannot be reached: {error}") from error
    ray.data.DataContext.get_current().enable_progress_bars = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    largest_node = int(max(node["Resources"].get("CPU", 0) for node in ray.nodes()))
    cores = min(MOST_CORES_A_WORKER, max(largest_node, 1))
    tasks = [{"sources": pickle.dumps(batch)} for batch in batched(sources, PHOTOS_A_TASK)]
    done = ray.data.from_items(tasks, override_num_blocks=len(tasks)).map(
        Reader, fn_constructor_args=(known, cores), compute=ray.data.ActorPoolStrategy(), num_cpus=cores
    )
    try:
        for row in done.iter_rows():
            yield from pickle.loads(row["results"])
    except ray.exceptions.RayError as error:
        reason = str(error).strip().splitlines()[-1]
        raise CollectionError(f"The cluster stopped: {reason} Photos indexed so far are kept.") from error
