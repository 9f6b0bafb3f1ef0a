"""The parts of an e-mail that are not its text. None is read, so each that could matter is named."""

import re
from collections.abc import Iterator
from email.message import Message
from typing import NamedTuple

# A pasted picture of a table is seldom smaller, and a logo seldom larger.
_LOGO_BYTES = 20_000
_LOGO = re.compile("logo|signature|banner", re.IGNORECASE)
_ABOUT_THE_SENDER = re.compile(r"application/(?:x-)?(?:pkcs7|pgp)-signature|text/(?:x-)?vcard")


class Attachment(NamedTuple):
    name: str
    may_hold_items: bool


def attachments_of(part: Message, body: Message, *, is_alternative: bool = False) -> Iterator[Attachment]:
    kind, name = part.get_content_type(), "".join(filter(str.isprintable, part.get_filename() or ""))
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        is_alternative |= kind == "multipart/alternative" and any(each is body for each in part.walk())
        for child in part.get_payload():
            if isinstance(child, Message):
                yield from attachments_of(child, body, is_alternative=is_alternative)
        return
    is_body = part is body or (is_alternative and kind in ("text/plain", "text/html") and not name)
    content = part.get_payload(decode=True)
    if is_body or _ABOUT_THE_SENDER.fullmatch(kind) or (isinstance(content, bytes) and not content.strip()):
        return
    is_embedded = part.get_content_disposition() != "attachment" or "Content-ID" in part
    is_logo = kind.startswith("image/") and (_LOGO.search(name) or (is_embedded and len(content or "") < _LOGO_BYTES))
    yield Attachment(name or kind, may_hold_items=not is_logo)
