"""Errors whose text is a sentence written for the user."""


class ScenepoolError(Exception):
    """Base of every error that scenepool raises on purpose."""


class InputError(ScenepoolError, ValueError):
    """The names, query or options given cannot be used."""


class PhotoError(ScenepoolError):
    """One file cannot be read as a photo."""


class ModelError(ScenepoolError):
    """A model cannot be downloaded, built or opened."""


class CollectionError(ScenepoolError):
    """An index cannot be read or written."""
