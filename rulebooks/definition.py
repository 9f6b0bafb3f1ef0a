"""What a rulebook version may set. The order of the gates and the exception list are not settings."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from .advisories import ADVISORIES
from .money import Rounding
from .terms import SURFACES, Scope, Status, Surface

DISCLAIMER = "PIR-1 is illustrative. It is no law and no retailer's policy."
DECIDABLE = (Status.NOT_DETERMINABLE, Status.NOT_PROPAGATED, Status.ROUNDING_DIFFERENCE, Status.DIVERGED)
MAX_TOLERANCE_MINOR = 100
MAX_HOURS_TO_FIX = 24 * 30
MAX_AUDIT_SIZE = 1000
# All that a version stored by release 0.1.0 could turn off.
_FIRST_ADVISORIES = {"overcharge", "promotion_not_live"}
_OF_AUDITS = ("audit_size", "audit_pass_percent", "audit_every_days")


class InvalidRules(ValueError):
    """Holds a message for each setting at fault."""

    def __init__(self, errors: dict[str, str]) -> None:
        super().__init__(" ".join(errors.values()))
        self.errors = errors


@dataclass(frozen=True, slots=True)
class Rules:
    """The settings of one rulebook version. The defaults are PIR-1."""

    tolerance_minor: int = 1
    rounding: Rounding = Rounding.HALF_UP
    digital_scope: tuple[Surface, ...] = (Surface.DIGITAL,)
    in_store_scope: tuple[Surface, ...] = (Surface.SHELF, Surface.POS)
    all_scope: tuple[Surface, ...] = SURFACES
    decision_statuses: tuple[Status, ...] = (Status.NOT_DETERMINABLE, Status.DIVERGED)
    # Those that are off, so that an advisory which is newer than a version is on under it.
    advisories_off: tuple[str, ...] = ()
    hours_to_fix: int = 24
    audit_size: int = 100
    audit_pass_percent: float = 98
    # 0 where no audit is ever due.
    audit_every_days: int = 90

    def __post_init__(self) -> None:
        errors = {}
        # At zero, 1.995 beside 2.00 would be an exception on which no surface is wrong.
        if not 1 <= self.tolerance_minor <= MAX_TOLERANCE_MINOR:
            errors["tolerance_minor"] = f"The tolerance must be from 1 to {MAX_TOLERANCE_MINOR} minor units."
        if not 1 <= self.hours_to_fix <= MAX_HOURS_TO_FIX:
            errors["hours_to_fix"] = f"The time for a fix must be from 1 to {MAX_HOURS_TO_FIX} hours."
        if not 1 <= self.audit_size <= MAX_AUDIT_SIZE:
            errors["audit_size"] = f"An audit has from 1 to {MAX_AUDIT_SIZE:,} items."
        if not 50 <= self.audit_pass_percent <= 100:
            errors["audit_pass_percent"] = "The pass mark must be from 50 to 100 percent."
        if not 0 <= self.audit_every_days <= 3650:
            errors["audit_every_days"] = "The time between audits must be from 0 to 3,650 days."
        for scope in (Scope.DIGITAL, Scope.IN_STORE, Scope.ALL):
            if not self.surfaces_named_by(scope):
                errors[f"{scope}_scope"] = f'The scope "{scope}" must name a surface.'
        if not set(self.decision_statuses) <= set(DECIDABLE):
            errors["decision_statuses"] = "An aligned or authorised item cannot need a price decision."
        if errors:
            raise InvalidRules(errors)

    def surfaces_named_by(self, scope: Scope) -> tuple[Surface, ...]:
        scopes = {Scope.DIGITAL: self.digital_scope, Scope.IN_STORE: self.in_store_scope, Scope.ALL: self.all_scope}
        return scopes.get(scope, ())

    @property
    def advisories(self) -> tuple[str, ...]:
        return tuple(code for code in ADVISORIES if code not in self.advisories_off)

    def to_json(self) -> dict[str, Any]:
        settings = asdict(self) | {"advisories": self.advisories}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in settings.items()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            tolerance_minor=int(data["tolerance_minor"]),
            rounding=Rounding(data["rounding"]),
            digital_scope=tuple(map(Surface, data["digital_scope"])),
            in_store_scope=tuple(map(Surface, data["in_store_scope"])),
            all_scope=tuple(map(Surface, data["all_scope"])),
            decision_statuses=tuple(map(Status, data["decision_statuses"])),
            advisories_off=tuple(data.get("advisories_off", sorted(_FIRST_ADVISORIES - set(data["advisories"])))),
            hours_to_fix=int(data["hours_to_fix"]),
            **{name: data[name] for name in _OF_AUDITS if data.get(name) is not None},
        )

    def described(self) -> dict[str, str]:
        """Each setting in words, for the rulebook's page and for comparing versions."""
        return {
            "Rounding tolerance": f"{self.tolerance_minor} minor unit{'s' * (self.tolerance_minor != 1)}",
            "Rounding mode": self.rounding.replace("_", " "),
            "A digital promotion names": _listed(self.digital_scope),
            "An in-store promotion names": _listed(self.in_store_scope),
            "A promotion for all channels names": _listed(self.all_scope),
            "Needs a price decision": _listed(self.decision_statuses),
            "Advisories": "; ".join(ADVISORIES[code].label.lower() for code in self.advisories) or "none",
            "Time allowed for a fix": f"{self.hours_to_fix} h",
            "An audit": f"{self.audit_size:,} items, of which {self.audit_pass_percent:g}% must be right",
            "An audit is due": f"every {self.audit_every_days:,} days" if self.audit_every_days else "never",
        }


def _listed(terms: tuple[Surface | Status, ...]) -> str:
    return "; ".join(term.label.lower() for term in terms) or "none"


PIR_1_ID = "PIR-1"
PIR_1 = Rules()
