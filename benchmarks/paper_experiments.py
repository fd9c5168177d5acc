"""Our versions of Kordumova et al.'s experiments: paper_experiments.py DATA [PART...]

DATA holds places100, sun397, coco-positions and lists. The parts are sweeps (which redraws the plots in docs/figures),
positions, blanking and speed.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import ImageStat

from attributes import attribute_objects, class_means, direct_attribute_prediction
from scenepool import Engine, Evaluation, Pooling, evaluate, read_dataset, read_hierarchy
from scenepool.analysis import analyse_sources
from scenepool.arrays import largest
from scenepool.datasets import Dataset
from scenepool.evaluation import Evaluator, object_sweep, split_accuracies
from scenepool.grid import EVERYWHERE
from scenepool.names import name_key
from scenepool.networks.specs import BOXES, IMAGE
from scenepool.objects import object_table
from scenepool.parallel import map_ahead
from scenepool.pooling import Pooler
from scenepool.positions import one_pass, real_crops
from scenepool.proposals import propose
from timing import compare

FIGURES = Path(__file__).parents[1] / "docs" / "figures"
METHODS = ("paper", "default")


def dataset(data: Path, name: str, every: int = 1) -> Dataset:
    whole = read_dataset(data / name / "photos", data / name / "scenes.txt")
    return replace(whole, sources=whole.sources[::every], truths=whole.truths[::every])


def spread(shares: object) -> str:
    return f"{100 * np.mean(shares):.1f} ± {100 * np.std(shares):.1f}"


def sweeps(data: Path, engine: Engine) -> None:
    """Figures 5 and 6, and Table 1."""
    attributes, means = class_means(data / "lists" / "sun717_class_attribute_mean.csv")
    hierarchy = read_hierarchy(data / "lists" / "sun397_hierarchy_single_parent.csv")
    stand_ins, paper, results = attribute_objects(engine, attributes), engine.method("paper"), {}
    for name in ("places100", "sun397"):
        photos, features, responses, pooled = dataset(data, name), [], [], []
        poolers = {method: Pooler(engine.vocabulary(photos.scenes, method), Pooling()) for method in METHODS}
        evaluators = {method: Evaluator(engine, poolers[method], True, object_sweep()) for method in METHODS}
        for analysis, truth in zip(analyse_sources(engine.network(IMAGE), photos.sources), photos.truths, strict=True):
            for evaluator in evaluators.values():
                evaluator.add(analysis, truth)
            features.append(engine.outputs(analysis, paper)["convnext_cells"].mean(axis=0))
            probabilities = engine.probabilities(analysis, paper, Pooling())
            responses.append(poolers["paper"].pool(stand_ins, probabilities[stand_ins]).totals)
            pooled.append(poolers["paper"](probabilities).totals)
        for method, evaluator in evaluators.items():
            result = results[f"{name}, {method}"] = evaluator.result(hierarchy)
            print(name, method, "by objects:", result.overall, result.hierarchy, "splits", spread(result.splits))
            for series, points in result.sweeps.items():
                print(f"  {series}:", *(f"{setting}={100 * each.top1:.1f}" for setting, each in points.items()))
        truths = np.array(photos.truths)
        print(name, f"attributes with an embedding: top-1 {np.mean(np.argmax(responses, axis=1) == truths):.1%}")
        known = np.flatnonzero([name_key(scene) in means for scene in photos.scenes])
        if set(known) <= set(truths):  # DAP needs photos of the seen scenes.
            kept = np.isin(truths, known)
            places = np.searchsorted(known, truths[kept])
            signatures = np.array([means[name_key(photos.scenes[scene])] for scene in known])
            print(f"Table 1, on ten splits of the {len(known)} scenes that have attribute means")
            print("  DAP", spread(direct_attribute_prediction(np.array(features)[kept], places, signatures)))
            for title, scores in (("attributes with an embedding", responses), ("object pooling", pooled)):
                print(f"  {title}", spread(split_accuracies(np.array(scores)[kept][:, known], places)))
    plot(results, {"closest": "closest objects a scene", "prominent": "most prominent objects"}, "objects.png")
    plot(results, {key: key for key in ("one level", "levels from the top", "levels from the bottom")}, "levels.png")


def plot(results: dict[str, Evaluation], panels: dict[str, str], name: str) -> None:
    figure = Figure((9, 3), layout="constrained")
    for axes, (series, label) in zip(figure.subplots(1, len(panels), sharey=True), panels.items(), strict=True):
        for title, result in results.items():
            points = result.sweeps[series]
            style = {"color": "teal" if "default" in title else "darkorange", "ls": "--" if "sun" in title else "-"}
            axes.plot(list(map(int, points)), [100 * each.top1 for each in points.values()], label=title, **style)
        axes.set(xlabel=label, xscale="linear" if "level" in series else "log")
        axes.grid(alpha=0.3)
    figure.axes[0].set(ylabel="top-1 by objects alone, %", ylim=0)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    FIGURES.mkdir(exist_ok=True)
    figure.savefig(FIGURES / name, dpi=100)


def positions(data: Path, engine: Engine) -> None:
    """Section 4.5, on every fifth photo."""
    for method in METHODS:
        points = evaluate(dataset(data, "places100", 5), engine, method=method, positions=True).sweeps["position"]
        print(method, *(f"{setting}={100 * each.top1:.1f}" for setting, each in points.items()))


def blanking(data: Path, engine: Engine) -> None:
    """Does the top object's box matter more to the winner's score than a random box of the same size?"""
    photos = dataset(data, "places100", 15)

    def matters_more(method: str, number: int) -> bool:
        analysis = engine.analyse(photos.sources[number].open())
        [winner] = engine.label(analysis, photos.scenes, top=1, method=method).scenes
        row = object_table().row(winner.objects[0].synset)
        box = engine.positions(analysis, engine.method(method)).telling_box(row, EVERYWHERE)
        shift = np.random.default_rng(number).random(2) * (1 - box[2:] + box[:2]) - box[:2]

        def score_without(blanked: np.ndarray) -> float:
            photo = analysis.photo.copy()
            mean_colour = tuple(map(round, ImageStat.Stat(photo).mean))
            photo.paste(mean_colour, tuple((blanked * (photo.size * 2)).round().astype(int).tolist()))
            scenes = engine.label(photo, photos.scenes, top=len(photos.scenes), method=method).scenes
            return next(scene.score for scene in scenes if scene.name == winner.name)

        return score_without(box) < score_without(box + np.tile(shift, 2))

    for method in METHODS:
        engine.vocabulary(photos.scenes, method)
        wins = list(map_ahead(partial(matters_more, method), range(len(photos.sources))))
        print(f"{method}: the top object's box matters more on {sum(wins)} of {len(wins)} photos", flush=True)


def speed(data: Path, engine: Engine) -> None:
    analyses = list(engine.analyse_all(sorted((data / "coco-positions" / "photos").iterdir())[:12]))
    analysis, boxes = next((each, boxes[:100]) for each in analyses if len(boxes := propose(each.photo)) >= 100)
    for name in METHODS:
        method, seen = engine.method(name), {}

        def look(crops: bool, method=method, seen=seen) -> None:
            if crops:
                batches = real_crops(engine.network(method.network), analysis.photo, boxes)
            else:
                batches = one_pass(engine.network(BOXES), engine.outputs(analysis, method), boxes)
            seen[crops] = np.concatenate([method.probabilities(batch) for batch in batches])

        look(False)
        compare(f"{name}: 100 boxes, one pass against crops", lambda: look(False), lambda: look(True), rounds=1)
        agreed = [crop.argmax() in largest(ours, 10) for ours, crop in zip(seen[False], seen[True], strict=True)]
        print(f"  the crop's top object is in the one pass's top ten for {np.mean(agreed):.0%} of the boxes")
    photos = dataset(data, "places100", 100)
    sweeper = Evaluator(engine, Pooler(engine.vocabulary(photos.scenes), Pooling()), sweep=object_sweep())
    analyses = list(analyse_sources(engine.network(IMAGE), photos.sources))
    sweeper.add(analyses[0], 0)
    compare(
        f"a sweep of {len(object_sweep())} poolings against analysing",
        lambda: list(map(sweeper.add, analyses, photos.truths)),
        lambda: list(analyse_sources(engine.network(IMAGE), photos.sources)),
    )


if __name__ == "__main__":
    for part in sys.argv[2:] or ["sweeps", "positions", "blanking", "speed"]:
        globals()[part](Path(sys.argv[1]), Engine())
