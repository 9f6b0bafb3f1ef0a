"""Faults that put an item on the third list, if it is on neither of the others. Each module here is one."""

from importlib import import_module
from pkgutil import iter_modules

from rulebooks.advisory import Advisory

_DECLARED: list[Advisory] = [import_module(f"{__name__}.{module.name}").ADVISORY for module in iter_modules(__path__)]
ADVISORIES = {advisory.code: advisory for advisory in _DECLARED}
