"""The attribute baselines of Kordumova et al.'s Table 1, on the SUN attributes (Patterson and Hays 2012)."""

import csv
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from scenepool import Engine
from scenepool.arrays import Array, unit
from scenepool.evaluation import class_splits
from scenepool.names import name_key, parse_names
from scenepool.objects import object_table
from scenepool.paper.words import load_words, split_words


def class_means(path: Path) -> tuple[list[str], dict[str, Array]]:
    """The attributes' names, and their means by scene."""
    (_, *attributes), *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
    return attributes, {name_key(parse_names([f"/{scene}"])[0]): np.array(means, float) for scene, *means in rows}


def attribute_objects(engine: Engine, attributes: list[str]) -> Array:
    """As in the paper, an attribute is stood in for by the object of its name, or else the closest one."""
    table, method = object_table(), engine.method("paper")
    attributes = [name for name in attributes if any(word in load_words(None) for word in split_words(name))]
    closest = (method.all_object_vectors @ method.name_vectors(attributes).T).argmax(axis=0)
    rows = [
        table.words.index(name) if name in table.words else row for name, row in zip(attributes, closest, strict=True)
    ]
    return np.unique(rows)


def direct_attribute_prediction(features: Array, truths: Array, means: Array) -> list[float]:
    """Lampert et al.: learn each attribute on the seen scenes, and match the unseen ones' signatures. Top-1 a split."""
    signatures = torch.tensor(means > means.mean(axis=0)).float()
    inputs, accuracies = torch.from_numpy(unit(features - features.mean(axis=0))), []
    for unseen in class_splits(len(means)):
        tested = np.isin(truths, unseen)
        logits = _logistic_regressions(inputs[~tested], signatures[truths[~tested]])(inputs[tested]).detach()
        priors = signatures[np.setdiff1d(np.arange(len(means)), unseen)].mean(0).clamp(0.01, 0.99)
        has, lacks = functional.logsigmoid(logits) - priors.log(), functional.logsigmoid(-logits) - (1 - priors).log()
        scores = has @ signatures[unseen].T + lacks @ (1 - signatures[unseen]).T
        accuracies.append(float((unseen[scores.argmax(1).numpy()] == truths[tested]).mean()))
    return accuracies


def _logistic_regressions(inputs: torch.Tensor, targets: torch.Tensor) -> torch.nn.Linear:
    """All the attributes at once, each as scikit-learn would fit it with C = 1."""
    torch.manual_seed(0)
    layer = torch.nn.Linear(inputs.shape[1], targets.shape[1])
    optimiser = torch.optim.LBFGS(layer.parameters(), max_iter=50, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        value = functional.binary_cross_entropy_with_logits(layer(inputs), targets, reduction="sum")
        (value := value + layer.weight.square().sum() / 2).backward()
        return value

    optimiser.step(loss)
    return layer
