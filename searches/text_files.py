"""Tables and segment lists that members supply, whether as an upload or a path."""

from typing import IO

from workers.errors import InputError

MAX_TEXT_BYTES = 2**26


def text_of(file: IO[bytes], name: object) -> str:
    content = file.read(MAX_TEXT_BYTES + 1)
    if len(content) > MAX_TEXT_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_TEXT_BYTES // 2**20} MB")
    return content.decode("utf-8-sig", errors="replace")
