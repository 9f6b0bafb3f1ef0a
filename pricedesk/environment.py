"""Read settings from the environment, and refuse a bad one by its name."""

import ipaddress
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import environ
from django.core.exceptions import ImproperlyConfigured

env = environ.Env()
# An empty variable is an unset one.
env.ENVIRON = {name: value.strip() for name, value in os.environ.items() if value.strip()}


class BadSetting(Exception):
    """Not an ImproperlyConfigured, which Django's command line would swallow."""


class Kind(NamedTuple):
    read: Callable[[str], Any]
    # django-environ would read "ture" as false, and "5m" as 5.0.
    pattern: str
    expected: str


FLAG = Kind(env.bool, "true|yes|on|1|false|no|off|0", "true or false")
COUNT = Kind(env.int, r"[1-9]\d*", "a whole number above 0")
SECONDS = Kind(env.float, r"\d+(\.\d+)?", "a number of seconds")
RATE = Kind(env.str, r"[1-9]\d*/(second|minute|hour|day)", "a rate such as 1200/minute")
LOG_LEVEL = Kind(env.str, "debug|info|warn|warning|error|critical|fatal|notset", "DEBUG, INFO, WARNING or ERROR")
DATABASE = Kind(
    env.db_url,
    "(postgres|postgresql|psql|pgsql|sqlite)://.*",
    "an address such as postgres://user:password@host/pricedesk",
)
MAIL_SERVER = Kind(env.email_url, ".+://.*", "an address such as smtp+tls://user:password@host:587")
STORAGE = Kind(env.json, r'\{.*"BACKEND".*', 'JSON such as {"BACKEND": "…", "OPTIONS": {}}')


def _words(name: str) -> list[str]:
    return list(env.str(name).replace(",", " ").split())


def _ranges(name: str) -> list[str]:
    """A range that is mistyped would match nothing, in silence."""
    for word in (words := _words(name)):
        if "/" in word or ":" in word or not re.search("[a-z*]", word, re.IGNORECASE):
            ipaddress.ip_network(word.strip("[]"), strict=False)
    return words


NAMES = Kind(_words, ".+", "host names, with commas between")
PROXIES = Kind(_ranges, r"\*|[0-9a-f.:/\[\], ]+", "addresses or ranges such as 10.0.0.0/24, with commas between")
PLACES = Kind(_ranges, r"[\w.:/\[\], -]+", "names, addresses or ranges such as 10.0.0.0/24, with commas between")
WEB_ADDRESS = Kind(env.str, r"https?://[^\s?#]+", "an address such as https://desk.example.org")
WHO = Kind(env.str, "nobody|head_office|everyone", "nobody, head_office or everyone")
_ROLE = "head_office|(viewer|desk|manager)( (store|region) .+)?"


def _groups(name: str) -> dict[str, str]:
    groups = env.json(name)
    for group, role in groups.items():
        has_place = "{store}" in group or "{region}" in group
        if not re.fullmatch(_ROLE, str(role)) or has_place == (role == "head_office" or " " in role):
            raise ValueError
    return dict(groups)


GROUPS = Kind(
    _groups, r"\{.*", 'JSON such as {"hq": "head_office", "desk-{store}": "desk", "north": "viewer region North"}'
)


def setting(name: str, kind: Kind, default: Any) -> Any:
    """The message leaves the value out, since it may hold a password."""
    if name not in env:
        return default
    with suppress(ValueError, LookupError, ImproperlyConfigured):
        if re.fullmatch(kind.pattern, env.str(name), re.IGNORECASE | re.DOTALL):
            return kind.read(name)
    raise BadSetting(f"{name} must be {kind.expected}.")
