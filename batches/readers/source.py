"""What every reader takes, and how it complains."""

from typing import NamedTuple

QUOTED_CHARACTERS = 60


class Source(NamedTuple):
    name: str
    data: bytes


class Problem(NamedTuple):
    """Something that could not be used, in a file that otherwise could."""

    file: str
    line: int | None
    message: str
    store: str = ""


class Refusal(Exception):
    """A file that cannot be used at all. The message names the cause and the way out."""

    def __init__(self, file: str, message: str, line: int | None = None) -> None:
        super().__init__(f"{file}, line {line}: {message}" if line else f"{file}: {message}")
        self.problem = Problem(file, line, message)


class Number(str):
    """A cell that its format marks as a number, so that its point is a decimal point whatever the column says."""

    __slots__ = ()


def quoted(text: str) -> str:
    """A cell's text, cut to a length that fits in a message."""
    text = " ".join(text.split())
    return f'"{text}"' if len(text) <= QUOTED_CHARACTERS else f'"{text[:QUOTED_CHARACTERS]}…"'
