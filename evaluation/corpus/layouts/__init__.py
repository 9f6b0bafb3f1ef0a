"""Print a built record. The plain reader knows the layout "record" and none of the others."""

from evaluation.corpus.built import BuiltRecord
from evaluation.corpus.chance import Chance

from . import email, record, report, table

_MODULES = {"record": record, "report": report, "table": table, "email": email}
LAYOUTS = tuple(_MODULES)
# The label fields that each layout has no place for.
UNPRINTED: dict[str, frozenset[str]] = {name: frozenset(module.UNPRINTED) for name, module in _MODULES.items()}


def render(record: BuiltRecord, layout: str = "record") -> str:
    if layout not in _MODULES:
        raise ValueError(f'"{layout}" is not a layout. Use one of {", ".join(LAYOUTS)}.')
    return "".join(f"{line.rstrip()}\n" for line in _MODULES[layout].lines(record, Chance(record.print_seed)))
