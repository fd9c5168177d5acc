"""Indexing and search speed beside the peer: search_speed.py DATA, where DATA holds coco-positions."""

import os
import shutil
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

import numpy as np

from scenepool import Collection, Engine
from scenepool.networks.specs import INDEX_MODELS
from scenepool.parallel import batched
from scenepool.search.records import RECORD_TYPE, SKETCH_TYPE
from scenepool.search.store import Content, File, Store

LARGE = 100_000
QUERIES = ["side road with a car on the left", "beach with a person on the right", "dog at the bottom"]


def enlarge(small: Path, large: Path) -> None:
    """Repeat the records with noise. Thumbnails are left out, as a query does not read them."""
    source, target, random = Store(small, INDEX_MODELS), Store(large, INDEX_MODELS), np.random.default_rng(0)
    ids, sketches = zip(*source.sketches(), strict=True)
    real = np.frombuffer(b"".join(record for *_, record in sorted(source.records(ids))), RECORD_TYPE)
    real_sketches = np.frombuffer(b"".join(sketches), SKETCH_TYPE)
    with target.writer():
        for numbers in batched(range(LARGE), 5000):
            records, copies = real[np.array(numbers) % len(real)], real_sketches[np.array(numbers) % len(real)]
            for noisy in (records["bar"], copies["bar"], records["regions"]["bias"], records["regions"]["person"]):
                noisy += random.normal(0, 0.2, noisy.shape)
            target.add(
                (File("/", f"{n}.jpg", "", False, n.to_bytes(4)), Content(record.tobytes(), sketch.tobytes(), b""))
                for n, record, sketch in zip(numbers, records, copies, strict=True)
            )


def main(data: Path, scratch: Path) -> None:
    import torch

    from peer import Peer
    from timing import compare, seconds

    engine, peer, folder, fresh = Engine(), Peer(torch.float32), data / "coco-positions" / "photos", count()
    few = [Path(shutil.copy(path, scratch)) for path in sorted(folder.iterdir())[:64]]
    collection = Collection(scratch / ".whole", engine)
    engine.warm_up()
    first, again = (seconds(lambda: collection.update(folder)) for _ in range(2))
    print(f"unchanged: {again / first:.2%} of the first run's {first:.1f} s")
    print(f"index: {(scratch / '.whole' / 'index.sqlite').stat().st_size / len(collection) / 1000:.1f} KB a photo")
    compare(
        f"indexing {len(few)} photos",
        lambda: Collection(scratch / f".{next(fresh)}", engine).update(scratch),
        lambda: peer.photos(few),
        rounds=3,
    )

    enlarge(scratch / ".whole", scratch / ".large")
    large, vectors = Collection(scratch / ".large", engine), np.random.default_rng(0).random((LARGE, 768), np.float32)
    print(f"first query, which loads the sketches: {seconds(lambda: large.search('cat', top=20)):.2f} s")
    for query in QUERIES:

        def ours(query: str = query) -> None:
            # With nothing cached, every word goes through the text tower.
            os.environ["SCENEPOOL_CACHE"] = str(scratch / f".{next(fresh)}")
            large.search(query, top=20)

        def theirs(query: str = query) -> None:
            np.argpartition(vectors @ peer.texts([query], ["a photo of a {}."])[0].numpy(), -20)

        compare(f"{query!r} in {LARGE:,} photos", ours, theirs, rounds=7)
    del os.environ["SCENEPOOL_CACHE"]
    subprocess.run([sys.executable, __file__, "--memory", scratch / ".large"], check=True)


if __name__ == "__main__":
    if sys.argv[1] == "--memory":
        Collection(sys.argv[2]).search(f"lane {os.getpid()} with a car on the left", top=20)
        status = Path("/proc/self/status").read_text()
        print(f"peak memory of a query: {int(status.split('VmHWM:')[1].split()[0]) / 1e6:.2f} GB")
    else:
        with tempfile.TemporaryDirectory() as temporary:
            main(Path(sys.argv[1]), Path(temporary))
