"""The stored form of intermediate results: a NumPy zip with a JSON header, and never a pickle."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from workers.errors import InputError

FORMAT_VERSION = 1

Header = TypeVar("Header", bound=BaseModel)


def pack(header: BaseModel, **groups: Mapping[str, NDArray]) -> bytes:
    """Store each array of each group as `group/name`."""
    members: dict[str, Any] = {f"{group}/{name}": a for group in groups for name, a in groups[group].items()}
    file = io.BytesIO()
    np.savez_compressed(file, version=FORMAT_VERSION, header=header.model_dump_json().encode(), **members)
    return file.getvalue()


def unpack(data: bytes, header: type[Header], *groups: str) -> tuple[Header, list[dict[str, NDArray]]]:
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            if archive["version"] > FORMAT_VERSION:
                raise InputError("a stored result was made by a newer gwweb; upgrade to read it")
            paths = [name.partition("/") for name in archive.files]
            arrays = [
                {name: archive[f"{g}/{name}"] for g, _, name in paths if g == group} for group in groups
            ]
            return header.model_validate_json(archive["header"].item()), arrays
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        raise InputError(f"a stored result is damaged: {error}") from error
