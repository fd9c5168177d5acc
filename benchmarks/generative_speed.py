"""What the generative model costs: generative_speed.py SET, where SET holds train and test."""

import sys
from dataclasses import replace
from pathlib import Path

from scenepool import Engine, read_dataset
from scenepool.generative.training import fit, prepare
from timing import compare, seconds


def main(folder: Path, features: str) -> None:
    engine, whole, made = Engine(), read_dataset(folder / "train"), {}
    engine.warm_up()
    for every in (8, 2):
        part = replace(whole, sources=whole.sources[::every], truths=whole.truths[::every])
        extracting = seconds(lambda part=part: made.update(material=prepare(part, engine, features, 0)))
        model = fit(made["material"], engine, 0)  # The first run also compiles the sampler.
        sampling = seconds(lambda: fit(made["material"], engine, 0))
        print(f"{features}, {len(part.sources)} photos: features {extracting:.1f} s, sampling {sampling:.1f} s")
    photos = sorted((folder / "test").glob("*/*"))[::40]
    compare(
        f"{features}: a label against a prediction",
        lambda: [engine.label(photo) for photo in photos],
        lambda: [model.predict(photo, engine) for photo in photos],
    )


if __name__ == "__main__":
    for kind in ("deep", "classic"):
        main(Path(sys.argv[1]), kind)
