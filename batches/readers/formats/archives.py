"""Take a file out of gzip or ZIP. The bytes decide, not the name."""

import gzip
import io
import lzma
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO

from batches.readers import limits
from batches.readers.source import Refusal, Source

GZIP = b"\x1f\x8b"
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
MAX_MEMBERS = 10_000
_OFFICE_PARTS = {"mimetype", "[Content_Types].xml"}
# Only deflate is inflated a bounded piece at a time by zipfile.
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, struct.error, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def unpack(source: Source) -> Source:
    """Return the innermost file under the outer name. A workbook is a ZIP too, and stays as it is."""
    limits.check_size(source.name, len(source.data))
    for _ in range(limits.ARCHIVE_DEPTH + 1):
        if source.data.startswith(GZIP):
            source = _gunzipped(source)
        elif source.data.startswith(ZIP) and not is_workbook(source):
            source = _unzipped(source)
        else:
            return source
    raise Refusal(source.name, f"Archives are nested more than {limits.ARCHIVE_DEPTH} deep. Send the file itself.")


def names_in_bundle(source: Source) -> list[str]:
    """The paths in a ZIP of several files. Any other file has none."""
    if not source.data.startswith(ZIP) or is_workbook(source):
        return []
    with opened_zip(source) as archive:
        paths = [member.filename for member in archive.infolist() if not _is_clutter(member)]
        return paths if len(paths) > 1 and _OFFICE_PARTS.isdisjoint(archive.namelist()) else []


def members_of(source: Source, paths: Iterable[str]) -> Iterator[Source]:
    """One at a time, each under its own name."""
    check_unpacked_size(source)
    with opened_zip(source) as archive:
        for path in paths:
            yield Source(PurePosixPath(path).name, archive.read(path))


def is_workbook(source: Source) -> bool:
    return workbook_kind(source) is not None


def workbook_kind(source: Source) -> str | None:
    if source.data.startswith(OLD_OFFICE):
        # The name of its main stream. An XLSX file under a password has this wrapping too, and no such stream.
        return "xls" if any(name.encode("utf-16-le") in source.data for name in ("Workbook\0", "Book\0")) else None
    if not source.data.startswith(ZIP):
        return None
    with opened_zip(source) as archive:
        names = archive.namelist()
        if "mimetype" in names:
            with archive.open("mimetype") as stated:
                return "ods" if b"opendocument.spreadsheet" in stated.read(100) else None
        return "xlsx" if "xl/workbook.xml" in names else None


def check_unpacked_size(source: Source) -> None:
    """Of all of a ZIP's files together."""
    allowance = limits.UNPACKED_BYTES
    with opened_zip(source) as archive:
        for member in archive.infolist():
            with archive.open(member) as stream:
                allowance -= sum(map(len, _chunks(source.name, stream, allowance)))


@contextmanager
def opened_zip(source: Source) -> Iterator[zipfile.ZipFile]:
    if source.data.count(b"PK\x01\x02") > MAX_MEMBERS:
        raise Refusal(source.name, f"The archive holds more than {MAX_MEMBERS:,} files. Send the table alone.")
    with _refusing_damage(source.name), zipfile.ZipFile(io.BytesIO(source.data)) as archive:
        for member in archive.infolist():
            if member.flag_bits & 1:
                raise Refusal(source.name, "The archive is protected by a password. Send it without one.")
            if member.compress_type not in _BOUNDED_METHODS:
                raise Refusal(source.name, "The archive uses an unusual compression. Pack it again with deflate.")
        yield archive


def _chunks(name: str, stream: IO[bytes] | gzip.GzipFile, allowance: int) -> Iterator[bytes]:
    """Count what really comes out: an archive's own statement of size can be false."""
    while chunk := stream.read(limits.MEGABYTE):
        allowance -= len(chunk)
        if allowance < 0:
            megabytes = limits.UNPACKED_BYTES // limits.MEGABYTE
            raise Refusal(name, f"The file unpacks to more than the limit of {megabytes} MB. Split it.")
        yield chunk


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise Refusal(name, "The archive is damaged or cut short. Export or copy it again.") from error


def _measured(name: str, opener: Callable[[], IO[bytes] | gzip.GzipFile]) -> Source:
    # The first pass keeps nothing, so a bomb is refused in a megabyte of memory.
    with opener() as stream:
        size = sum(map(len, _chunks(name, stream, limits.UNPACKED_BYTES)))
    with opener() as stream:
        return Source(name, stream.read(size))


def _gunzipped(source: Source) -> Source:
    with _refusing_damage(source.name):
        return _measured(source.name, lambda: gzip.GzipFile(fileobj=io.BytesIO(source.data)))


def _unzipped(source: Source) -> Source:
    with opened_zip(source) as archive:
        members = [member for member in archive.infolist() if not _is_clutter(member)]
        if _OFFICE_PARTS & set(archive.namelist()):
            raise Refusal(source.name, "This kind of office document is not read. Save the table as XLSX or CSV.")
        if len(members) != 1:
            held = ", ".join(member.filename for member in members[:5]) or "nothing"
            raise Refusal(
                source.name, f"An archive must hold exactly one file, and this holds {held}. Send each alone."
            )
        return _measured(source.name, lambda: archive.open(members[0]))


def _is_clutter(member: zipfile.ZipInfo) -> bool:
    path = PurePosixPath(member.filename)
    return (
        member.filename.endswith("/")
        or "__MACOSX" in path.parts
        or path.name.startswith(".")
        or path.name == "Thumbs.db"
    )
