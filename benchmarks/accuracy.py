"""Labelling accuracy: accuracy.py SET [--runtime float32] [--every N]

SET holds scenes.txt and photos/SCENE/*.jpg. For "none of these", each of 20 seeded draws types 10 of its scenes.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from scenepool import Engine, Prediction, read_names
from scenepool.explain import LEAST_FIT

DRAWS, TYPED = 20, 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--runtime")
    parser.add_argument("--every", type=int, default=1, help="use only every Nth photo")
    options = parser.parse_args()
    names = read_names(options.set / "scenes.txt")
    paths = sorted((options.set / "photos").glob("*/*.jpg"))[:: options.every]
    truth = np.array([names.index(path.parent.name.replace("_", " ")) for path in paths])
    ranks, fits, by_objects = [], [], []
    for result in Engine(options.runtime).label_all(paths, names, top=len(names)):
        assert isinstance(result, Prediction), result
        ranks.append([names.index(scene.name) for scene in result.scenes])
        fits.append(np.array([scene.fit for scene in result.scenes])[np.argsort(ranks[-1])])
        by_objects.append(names.index(result.objects_alone))
    ranked = np.array(ranks)

    # A fit does not depend on the other names, so each draw's best fit can be read from the full list's.
    random = np.random.default_rng(1)
    draws = [random.choice(np.unique(truth), TYPED, replace=False) for _ in range(DRAWS)]
    best = np.concatenate([np.array(fits)[:, typed].max(axis=1) for typed in draws])
    was_typed = np.concatenate([np.isin(truth, typed) for typed in draws])
    shares = {
        "top1": ranked[:, 0] == truth,
        "top5": (ranked[:, :5] == truth[:, None]).any(axis=1),
        "objects_only_top1": by_objects == truth,
        "objects_agree": by_objects == ranked[:, 0],
        "none_fits_when_typed": best[was_typed] < LEAST_FIT,
        "none_fits_otherwise": best[~was_typed] < LEAST_FIT,
    }
    figures = {name: round(100 * hits.mean(), 2) for name, hits in shares.items()}
    print(json.dumps({"photos": len(paths), **figures, "auroc": round(roc_auc_score(was_typed, best), 4)}))


if __name__ == "__main__":
    main()
