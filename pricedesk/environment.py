"""Read settings from the environment, and refuse a bad one by its name."""

import json
import logging
import os
import re
from collections.abc import Callable
from typing import Any, TypeVar

import environ
from django.core.exceptions import ImproperlyConfigured

T = TypeVar("T")

_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


class BadSetting(Exception):
    """Not an ImproperlyConfigured, which Django's command line would swallow."""


def setting(name: str, parse: Callable[[str], T], default: T) -> T:
    """An empty variable is an unset one. The message leaves the value out, since it may hold a password."""
    if not (text := os.environ.get(name, "").strip()):
        return default
    try:
        return parse(text)
    except (ValueError, LookupError, TypeError, ImproperlyConfigured):
        raise BadSetting(f"{name} must be {_EXPECTED[parse]}.") from None


def flag(text: str) -> bool:
    return (dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False))[text.lower()]


def count(text: str) -> int:
    return int(_matching(r"[1-9]\d*", text))


def seconds(text: str) -> float:
    return float(_matching(r"\d+(\.\d+)?", text))


def rate(text: str) -> str:
    return _matching(r"[1-9]\d*/(second|minute|hour|day)", text.lower())


def log_level(text: str) -> int:
    return logging.getLevelNamesMapping()[text.upper()]


def database(text: str) -> dict[str, Any]:
    return dict(environ.Env.db_url_config(_matching(r"(postgres|postgresql|psql|pgsql|sqlite)://.*", text)))


def mail_server(text: str) -> dict[str, Any]:
    return dict(environ.Env.email_url_config(text))


def storage(text: str) -> dict[str, Any]:
    entry = json.loads(text)
    return {"BACKEND": entry["BACKEND"], **entry}


def _matching(pattern: str, text: str) -> str:
    if not re.fullmatch(pattern, text):
        raise ValueError(text)
    return text


_EXPECTED: dict[Callable[[str], Any], str] = {
    flag: "true or false",
    count: "a whole number above 0",
    seconds: "a number of seconds",
    rate: "a rate such as 1200/minute",
    log_level: "DEBUG, INFO, WARNING or ERROR",
    database: "an address such as postgres://user:password@host/pricedesk",
    mail_server: "an address such as smtp+tls://user:password@host:587",
    storage: 'JSON such as {"BACKEND": "…", "OPTIONS": {}}',
}
