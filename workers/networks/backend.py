"""Keras, imported without TensorFlow's banners. Every module that needs Keras takes it from here."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

__all__ = ["keras", "layers", "ops"]


@contextmanager
def _without_standard_error() -> Iterator[None]:
    """The oneDNN banner ignores the log level, and turning oneDNN off would slow training by 70%."""
    saved = os.dup(2)
    with Path(os.devnull).open("wb") as sink:
        os.dup2(sink.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
with _without_standard_error():
    import keras
    from keras import layers, ops
