"""Rebuild words.npz from spaCy's en_core_web_lg, whose vectors are CC0: build_words.py MODEL_FOLDER

Needs spaCy, and nltk with WordNet. It keeps the words of objects, scenes and places, then the commonest others.
"""

import sys
from pathlib import Path

import numpy as np
from nltk.corpus import wordnet
from spacy.vocab import Vocab

from scenepool.arrays import to_int8
from scenepool.objects import object_table
from scenepool.paper.words import WORDS_FILE, split_words
from scenepool.scenes import scene_groups

WORDS = 53_000
PLACE_GROUPS = ("noun.artifact", "noun.location", "noun.object")

if __name__ == "__main__":
    vocab = Vocab().from_disk(Path(sys.argv[1]) / "vocab")
    rows = {vocab.strings[key]: row for key, row in vocab.vectors.key2row.items()}
    needed = [word for name in (*object_table().words, *scene_groups()) for word in split_words(name)]
    places = [synset for synset in wordnet.all_synsets("n") if synset.lexname() in PLACE_GROUPS]
    needed += [word for synset in places for name in synset.lemma_names() for word in split_words(name)]
    # The keys are in order of frequency.
    common = [word for word in rows if word.isascii() and word.isalpha() and word.islower()]
    found = dict.fromkeys((*needed, *common))
    words = [word for word in found if word in rows][:WORDS]
    vectors = vocab.vectors.data[[rows[word] for word in words]]
    np.savez_compressed(
        WORDS_FILE,
        words=np.frombuffer(" ".join(words).encode(), np.uint8),
        codes=to_int8(vectors),
        scales=np.abs(vectors).max(axis=1) / 127,
    )
