"""Rebuild the object table. Needs nltk with WordNet 3.0 (see docs/architecture.md), and about 20 minutes."""

import csv
import gzip
import io

import numpy as np

from object_names import Entry, ancestors, choose_objects, synset_id
from scenepool.arrays import Array, to_int8
from scenepool.networks import load_network
from scenepool.networks.specs import TEXT
from scenepool.objects import ARRAYS_FILE, NO_OUTPUT, OBJECT_PROMPTS, TABLE_FILE
from scenepool.text import encode

COMMON_DIRECTIONS = 64
DAMPING = 5


def common_directions(vectors: Array) -> Array:
    """Partial whitening: a direction keeps 1 / (1 + variance / (DAMPING x mean variance)) of its length."""
    variances, directions = np.linalg.eigh(np.cov(vectors.T))
    removed = variances / (variances + DAMPING * variances.mean())
    return (directions[:, -COMMON_DIRECTIONS:] * np.sqrt(removed[-COMMON_DIRECTIONS:])).astype(np.float32)


def write_table(entries: list[Entry], folded: list[int], vectors: Array) -> None:
    text = io.StringIO()
    writer = csv.writer(text, dialect="excel-tab", lineterminator="\n")
    writer.writerow(["synset", "name", "depth", "ancestors", "gloss"])
    for entry in entries:
        synset = entry.synset
        above = " ".join(sorted(ancestor.name() for ancestor in ancestors(synset)))
        writer.writerow([synset_id(synset), entry.name, synset.min_depth(), above, synset.definition()])
    TABLE_FILE.write_bytes(gzip.compress(text.getvalue().encode(), mtime=0))
    np.savez(
        ARRAYS_FILE,
        codes=to_int8(vectors),
        mean_vector=vectors.mean(axis=0),
        common_directions=common_directions(vectors),
        outputs=np.array([NO_OUTPUT if entry.output is None else entry.output for entry in entries], np.int32),
        person_outputs=np.array(folded, np.int32),
    )


if __name__ == "__main__":
    entries, folded = choose_objects()
    prompts = [entry.prompt for entry in entries]
    write_table(entries, folded, encode(load_network(TEXT, "float32"), prompts, OBJECT_PROMPTS))
