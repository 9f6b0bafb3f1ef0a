"""Save in each feed's profile the encoding that release 0.1.0 read its files with.

That release stored no encoding, so its detection is kept here, and run on the feed's newest originals.
"""

import codecs
import gzip
import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

import chardet
from django.apps.registry import Apps
from django.core.files.storage import default_storage
from django.db import migrations
from django.db.models import Q

FILES_PER_STORE = 10
MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
PLAIN_BYTES = bytes(range(0x01, 0x80))
SAMPLE_BYTES = 64 * 1024
WINDOWS = (*(f"cp{page}" for page in (1252, 1250, 1251, 1253, 1254, 1255, 1256, 1257)), "cp932", "gb18030", "cp949")
RARE = ("iso8859-2", "cp852", "cp850", "cp866", "koi8-r", "mac-roman", "cp950", "cp874")
ALPHABETS = {
    "cp1252": ("àâçéèêëîïôùûüœ", "äöüßé", "áéíóúñüº¿¡ª", "ãõáâàçéêíóôúº", "åäöæøé", "àèéìòù"),
    "cp1250": ("čćđšž", "ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áéíóöőúüű", "ăâîşţ"),
}
SIGNS = "€£¥¢\xa0°®™©–—‘’“”…½¼×"


class ReadFile(NamedTuple):
    encoding: str
    # Each of its bytes that is not plain ASCII.
    telling_bytes: bytes

    def reads_alike_as(self, other: str) -> bool:
        return self.telling_bytes.decode(other, "replace") == self.telling_bytes.decode(self.encoding, "replace")


def save_encodings(apps: Apps, _: object) -> None:
    feeds = list(apps.get_model("batches", "Feed").objects.exclude(role="record").select_related("profile"))
    before = {feed.pk: settings_of(feed) for feed in feeds}
    encodings = {feed.pk: shared_encoding(apps, feed) for feed in feeds if not before[feed.pk].get("encoding")}
    # The feeds of these profiles disagree, so each that has an encoding gets a copy.
    disputed = {
        one.profile_id
        for one, other in combinations(feeds, 2)
        if one.profile_id == other.profile_id and encodings.get(one.pk) != encodings.get(other.pk)
    }
    for feed in feeds:
        if encoding := encodings.get(feed.pk):
            keeps_profile = feed.profile and feed.profile_id not in disputed
            profile: Any = feed.profile if keeps_profile else new_profile(apps, f"{feed.code[:30]}-{encoding}")
            profile.settings = before[feed.pk] | {"encoding": encoding}
            profile.save()
            feed.profile = profile
            feed.save(update_fields=["profile"])
            update_work_in_hand(apps, feed, before[feed.pk], encoding)


def settings_of(feed: Any) -> dict[str, Any]:
    if feed.profile:
        return dict(feed.profile.settings or {})
    return {"preset": feed.preset} if feed.preset else {}


def new_profile(apps: Apps, name: str) -> Any:
    model = apps.get_model("batches", "SavedProfile")
    taken = set(model.objects.values_list("name", flat=True))
    names = [name, *(f"{name}-{number}" for number in range(2, len(taken) + 2))]
    return model(name=next(each for each in names if each not in taken))


def update_work_in_hand(apps: Apps, feed: Any, before: dict[str, Any], encoding: str) -> None:
    """Unread files carry a copy of the profile. A repair is approved only while its file's copy is the feed's."""
    repairs = feed.repairs.filter(state__in=("proposed", "declined"))
    waiting = Q(upload__state__in=("queued", "running")) | Q(pk__in=repairs.filter(state="proposed").values("file"))
    for file in apps.get_model("batches", "SourceFile").objects.filter(waiting, upload__feed=feed):
        if file.profile_settings == before:
            file.profile_settings = before | {"encoding": encoding}
            file.save(update_fields=["profile_settings"])
    for repair in repairs:
        repair.proposal["profile"].setdefault("encoding", encoding)
        repair.save(update_fields=["proposal"])


def shared_encoding(apps: Apps, feed: Any) -> str | None:
    """One that reads every store's file as it was read. None where they differ, or a file cannot be opened."""
    try:
        files = list(newest_telling_files(apps, feed))
    except (OSError, EOFError, ValueError, zlib.error, zipfile.BadZipFile):
        return None
    used = sorted({file.encoding for file in files})
    return next((encoding for encoding in used if all(file.reads_alike_as(encoding) for file in files)), None)


def newest_telling_files(apps: Apps, feed: Any) -> Iterator[ReadFile]:
    """For each store, its newest file whose reading hung on detection."""
    files = apps.get_model("batches", "SourceFile").objects.filter(
        upload__feed=feed, upload__state="done", pruned=False
    )
    read = cache(read_file)  # One file may serve every store.
    for store in set(files.values_list("upload__stores", flat=True)):
        newest = files.filter(upload__stores=store).order_by("-pk").values_list("sha256", "profile_settings")
        for sha256, settings in newest[:FILES_PER_STORE]:
            headers = tuple(each for each in settings.get("columns", {}).values() if isinstance(each, str))
            if not settings.get("encoding") and (file := read(sha256, headers)):
                yield file
                break


def read_file(sha256: str, headers: tuple[str, ...]) -> ReadFile | None:
    """None for a workbook, plain ASCII or a file with a byte-order mark."""
    with default_storage.open(f"originals/{sha256[:2]}/{sha256}") as file:
        data = unpacked(file.read())
    telling = bytes(sorted(set(data.rstrip(b"\x00").translate(None, PLAIN_BYTES))))
    if not telling or data.startswith(MARKS):
        return None
    return ReadFile(declared(data) or wide(data) or ("utf-8" if is_utf8(data) else code_page(data, headers)), telling)


def unpacked(data: bytes) -> bytes:
    if data.startswith(b"\x1f\x8b"):
        return unpacked(gzip.decompress(data))
    if not data.startswith(b"PK\x03\x04"):
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return b""
        [name] = (
            name for name in archive.namelist() if not re.search(r"/$|__MACOSX/|(^|/)(\.[^/]*|Thumbs\.db)$", name)
        )
        return unpacked(archive.read(name))


def declared(data: bytes) -> str | None:
    match = re.match(rb"""\s*<\?xml[^>]*encoding=["']([\w.-]+)["']""", data[:200])
    if not match or match[1].lower().startswith((b"utf", b"us-ascii")):
        return None
    try:
        return codecs.lookup(match[1].decode()).name
    except LookupError:
        return None


def wide(data: bytes) -> str | None:
    sample = data[:1000]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 4 and min(even, odd) < len(sample) / 50:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def is_utf8(data: bytes) -> bool:
    text = data.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    return broken == 0 or len(text) - len(text.encode("ascii", "ignore")) - broken > 4 * broken


def code_page(data: bytes, headers: tuple[str, ...]) -> str:
    first = re.search(rb"[\x80-\xff]", data)
    start = max(0, first.start() - 20) if first else 0
    foreign_word = rb"[A-Za-z]{0,20}[\x80-\xff][\x40-\x7a\x80-\xff]{0,40}"
    words = b" ".join(re.findall(foreign_word, data[start : start + 4 * SAMPLE_BYTES]))
    guess = latin_code_page(words) or chardet.detect(words, include_encodings=WINDOWS)["encoding"] or "cp1252"
    guess = "cp1252" if even_rows(data, guess) < even_rows(data, "cp1252") else codecs.lookup(guess).name
    wanted = [fold(header) for header in headers if not header.isascii()]

    def headers_found(encoding: str) -> int:
        head = fold(data[:SAMPLE_BYTES].decode(encoding, "replace"))
        return sum(header in head for header in wanted)

    return max((guess, *WINDOWS, *RARE), key=headers_found) if wanted else guess


def latin_code_page(words: bytes) -> str | None:
    shares: dict[str, float] = {}
    for page, alphabets in ALPHABETS.items():
        text = words.decode(page, "replace").lower()
        foreign = [letter for letter in text if not letter.isascii() and letter not in SIGNS]
        if len(foreign) <= sum(letter.isascii() and letter.isalpha() for letter in text):
            most = max(sum(letter in alphabet for letter in foreign) for alphabet in alphabets)
            shares[page] = most / len(foreign) if foreign else 1
    return max((page for page in shares if shares[page] >= 0.9), key=shares.__getitem__, default=None)


def even_rows(data: bytes, encoding: str) -> int:
    bars = [line.count("|") for line in data[:SAMPLE_BYTES].decode(encoding, "replace").splitlines()]
    return bars.count(bars[0]) if bars and bars[0] else 0


def fold(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).casefold().translate(str.maketrans("đłøı", "dloi"))
    return re.sub(r"[\W_]+", "", plain)


class Migration(migrations.Migration):
    dependencies = [("batches", "0004_store_calendar")]

    operations = [migrations.RunPython(save_encodings, migrations.RunPython.noop)]
