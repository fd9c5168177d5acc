"""SigLIP2's tokeniser and token lookup, without torch and without reading the 786 MB table."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from safetensors import safe_open
from sentencepiece import SentencePieceProcessor

from scenepool.arrays import Array
from scenepool.networks.hub import SIGLIP
from scenepool.networks.specs import TOKENS


@cache
def _tokeniser() -> SentencePieceProcessor:
    return SentencePieceProcessor(str(SIGLIP.file("tokenizer.model")))


def token_ids(texts: Sequence[str]) -> Array:
    """Lower-cased, ended and padded to 64, as in training. Without the padding the vectors are useless."""
    tokeniser = _tokeniser()
    ids = np.full((len(texts), TOKENS), tokeniser.pad_id())
    for row, text in zip(ids, texts, strict=True):
        pieces = [*tokeniser.encode(text.lower())[: TOKENS - 1], tokeniser.eos_id()]
        row[: len(pieces)] = pieces
    return ids


def token_vectors(texts: Sequence[str]) -> Array:
    """The text tower's input, texts x 64 x 768."""
    needed, places = np.unique(token_ids(texts), return_inverse=True)
    with safe_open(SIGLIP.file("model.safetensors"), "numpy") as weights:
        table = weights.get_slice("text_model.embeddings.token_embedding.weight")
        rows = np.concatenate([table[token : token + 1] for token in needed.tolist()])
    return rows[places.reshape(len(texts), TOKENS)]
