"""Libraries that most installations do without."""

from importlib import import_module
from types import ModuleType

_EXTRAS = {"chat": ("Chat", "apprise"), "s3": ("S3", "boto3"), "sftp": ("SFTP", "paramiko")}


class MissingExtra(Exception):
    def __init__(self, extra: str) -> None:
        super().__init__(f'{_EXTRAS[extra][0]} needs an extra that is not installed: pip install "pricedesk[{extra}]".')


def library_of(extra: str) -> ModuleType:
    try:
        return import_module(_EXTRAS[extra][1])
    except ImportError:
        raise MissingExtra(extra) from None
