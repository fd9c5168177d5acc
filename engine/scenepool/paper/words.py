"""Word vectors: the shipped ones, anything that gensim reads, and training the paper's skip-gram."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import unquote_plus

import numpy as np

from scenepool.arrays import Array
from scenepool.errors import InputError, ModelError
from scenepool.files import replacing
from scenepool.locations import DATA
from scenepool.parallel import batched, cores

WORDS_FILE = DATA / "words.npz"
DIMENSIONS = 500
LONGEST_SENTENCE = 10_000  # gensim ignores the words after these.
_WORD = re.compile(r"[^\W_]+")
_POSSESSIVE = re.compile(r"['’]s\b")


def split_words(text: str) -> list[str]:
    return _WORD.findall(_POSSESSIVE.sub("", text.lower()))


class WordVectors(Protocol):
    def __contains__(self, word: str) -> bool: ...

    def __getitem__(self, words: list[str]) -> Array: ...


class ShippedWords:
    def __init__(self) -> None:
        with np.load(WORDS_FILE) as arrays:
            self._codes, self._scales = arrays["codes"], arrays["scales"]
            self._rows = {word: row for row, word in enumerate(arrays["words"].tobytes().decode().split())}

    def __contains__(self, word: str) -> bool:
        return word in self._rows

    def __getitem__(self, words: list[str]) -> Array:
        rows = [self._rows[word] for word in words]
        return self._codes[rows] * self._scales[rows, None]


@cache
def load_words(source: str | None) -> WordVectors:
    """The shipped vectors, a file, or a name in gensim's downloader such as "glove-wiki-gigaword-300"."""
    if source is None:
        return ShippedWords()
    is_file = Path(source).is_file()
    if not is_file and not re.fullmatch(r"(glove|word2vec|fasttext|conceptnet)-[a-z0-9-]+", source):
        raise InputError(f"{source} is neither a file nor the name of vectors in gensim's downloader.")
    try:
        if is_file:
            return _read(Path(source))
        from gensim import downloader

        return downloader.load(source)
    except Exception as error:  # gensim passes on whatever its parser, pickle or urllib raised.
        raise ModelError(f"The word vectors {source} could not be loaded: {error}") from error


def _read(path: Path) -> WordVectors:
    from gensim import utils
    from gensim.models import KeyedVectors

    location = str(path.absolute())  # gensim would take a relative name with a colon for a URL.
    suffix = Path(path.name.lower().removesuffix(".gz").removesuffix(".bz2")).suffix
    if suffix in (".kv", ".model", ".wordvectors"):
        saved = utils.SaveLoad.load(location, mmap="r")
        return getattr(saved, "wv", saved)
    with utils.open(location, "rb") as file:
        has_header = len(file.readline(1000).split()) == 2  # GloVe's files have none.
    return KeyedVectors.load_word2vec_format(location, binary=suffix == ".bin", no_header=not has_header)


class Sentences:
    """The lines of a text file, compressed or not, read again for each epoch."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __iter__(self) -> Iterator[list[str]]:
        from gensim import utils

        with utils.open(str(self._path.absolute()), encoding="utf-8-sig", errors="replace") as lines:
            for line in lines:
                if "\0" in line:
                    raise InputError(f"{self._path} is not UTF-8 text. Save it as UTF-8.")
                # YFCC100M's titles and tags are URL-encoded.
                yield from batched(split_words(unquote_plus(line)), LONGEST_SENTENCE)


def train_words(
    text: Path, out: Path, epochs: int = 5, least_count: int = 5, on_epoch: Callable[[], object] = lambda: None
) -> int:
    """Train skip-gram vectors and save them in word2vec's binary format. Returns the number of words."""
    from gensim.models import Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec

    class Progress(CallbackAny2Vec):
        def on_epoch_end(self, _: Any) -> None:
            on_epoch()

    if out.suffix.lower() != ".bin":
        raise InputError("The vectors are saved in word2vec's binary format, so give the file the suffix .bin.")
    model = Word2Vec(vector_size=DIMENSIONS, sg=1, min_count=least_count, workers=cores(), max_vocab_size=10**7)
    with replacing(out) as unfinished:
        try:
            model.build_vocab(Sentences(text))
        except (OSError, EOFError) as error:
            raise InputError(f"{text} cannot be read: {error}.") from error
        if len(model.wv) < 2:
            raise InputError(f"{text} has too few words that occur {least_count} times or more. Give more text.")
        model.train(Sentences(text), total_examples=model.corpus_count, epochs=epochs, callbacks=[Progress()])
        model.wv.save_word2vec_format(str(unfinished), binary=True)
    return len(model.wv)
