"""Our version of Li and Guo's Table 1: generative_table.py SET [deep|classic], where SET holds train and test."""

import sys
from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from scenepool import Engine, read_dataset
from scenepool.analysis import Analysis, analyse_sources
from scenepool.arrays import Array, log_sum_exp
from scenepool.datasets import Dataset
from scenepool.generative.features import observe
from scenepool.generative.inference import region_evidence, vote
from scenepool.generative.model import look_at
from scenepool.generative.sampler import Sampler, corpus_of
from scenepool.generative.training import SWEEPS, Material, fit, prepare
from scenepool.networks.specs import IMAGE, REGIONS, REGIONS_FILE
from scenepool.objects import object_table
from scenepool.parallel import map_ahead
from scenepool.regions import boxes_of, find_regions, presence, wanted

SEEDS = 3
PATTERNS = 300
BANK = 200


def draw_patterns(chain: Array, random: np.random.Generator, count: int = PATTERNS) -> Array:
    """Scenes x count x objects."""
    scenes, objects, _ = chain.shape
    patterns = np.zeros((scenes, count, objects + 1), int)
    for thing in range(objects):
        chances = np.take_along_axis(chain[:, thing], patterns[..., thing], axis=1)
        patterns[..., thing + 1] = random.random((scenes, count)) < chances
    return patterns[..., 1:].astype(float)


def by_photo(patterns: Array, evidence: Array) -> Array:
    """With one pattern for the whole photo, as a mean over drawn patterns: log P(photo | scene)."""
    peaks, sizes = evidence.max(axis=1), patterns.sum(axis=-1)
    each = np.log(np.maximum(patterns @ np.exp(evidence.T - peaks), 1e-300)).sum(axis=-1)
    each = np.where(sizes > 0, each - len(evidence) * np.log(np.maximum(sizes, 1)), -1e9)
    return log_sum_exp(each) - np.log(np.maximum((sizes > 0).sum(axis=1), 1)) + peaks.sum()


def winners(log_likelihoods: list) -> Array:
    """From photos x members x scenes."""
    return np.array([vote(photo)[0][0] for photo in np.array(log_likelihoods)])


def object_bank(engine: Engine, photos: Dataset) -> Array:
    """The commonest objects' region scores, max-pooled over 1 + 4 + 16 cells."""
    table = object_table()
    with np.load(REGIONS_FILE) as arrays:
        things = [wanted(table.names[row], table.vectors(row)) for row in arrays["rivals"][:BANK]]

    def pyramid(analysis: Analysis) -> Array:
        regions = find_regions(engine.network(REGIONS), [analysis])
        chances, [boxes] = np.concatenate([presence(regions, thing) for thing in things]), boxes_of(regions)
        places = [
            ((boxes[:, :2] + boxes[:, 2:]) / 2 * side).clip(0, side - 1).astype(int) @ [1, side] for side in (1, 2, 4)
        ]
        cells = [place == cell for place, count in zip(places, (1, 4, 16), strict=True) for cell in range(count)]
        return np.log(np.concatenate([chances[:, cell].max(axis=1, initial=1e-6) for cell in cells]))

    return np.array(list(map_ahead(pyramid, analyse_sources(engine.network(IMAGE), photos.sources))))


def mixing(material: Material) -> None:
    """Runs from different starts should end at much the same likelihood, with objects switching on and off."""
    corpus = corpus_of(material.bags, material.truths, material.dictionary.kinds)
    for by_scene in (True, False):
        sampler = Sampler(corpus, 0, by_scene=by_scene)
        for sweep in range(1, 4 * SWEEPS + 1):
            before = sampler.state.present.copy()
            sampler.sweep()
            if sweep in (1, SWEEPS, 4 * SWEEPS):
                born = (sampler.state.present > before).sum() / len(before)
                likelihood = sampler.log_likelihood() / len(corpus.words)
                print(
                    f"start by scene {by_scene}, sweep {sweep}: {likelihood:.3f} a word, {born:.2f} switched on a photo"
                )


def main(folder: Path, features: str = "deep") -> None:
    engine, training, test = Engine(), read_dataset(folder / "train"), read_dataset(folder / "test")
    observed = list(map_ahead(observe, look_at(test.sources, features, engine)))
    chosen: dict[str, list[Array]] = {"full": [], "no ensemble": [], "no chain": [], "one pattern": []}
    for seed in range(SEEDS):
        material, random = prepare(training, engine, features, seed), np.random.default_rng(seed)
        bags = list(map(material.dictionary.bag, observed))
        full, unlinked = (fit(material, engine, seed, linked=linked) for linked in (True, False))
        likelihoods = np.array(list(map(full.log_likelihoods, bags)))
        drawn = [(draw_patterns(member.chain, random), member) for member in full.members]
        chosen["full"].append(winners(list(likelihoods)))
        chosen["no ensemble"] += list(likelihoods.argmax(axis=2).T)
        chosen["no chain"].append(winners(list(map(unlinked.log_likelihoods, bags))))
        chosen["one pattern"].append(
            winners([[by_photo(p, region_evidence(m, bag)) for p, m in drawn] for bag in bags])
        )
    if features == "deep":
        machine = make_pipeline(StandardScaler(), LinearSVC(C=0.01, random_state=0))
        machine.fit(object_bank(engine, training), training.truths)
        chosen["object bank"] = [machine.predict(object_bank(engine, test))]
    right = [np.array(runs) == test.truths for runs in chosen.values()]
    print("| scene |", " | ".join(chosen), "|")
    for place, scene in enumerate(test.scenes):
        print(f"| {scene} |", *(f"{100 * each[:, np.equal(test.truths, place)].mean():.1f} |" for each in right))
    print("| mean |", *(f"{100 * each.mean():.1f} ± {100 * each.mean(axis=1).std():.1f} |" for each in right))
    mixing(material)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
