from typing import Self

from django.db import models
from django.db.models import Q

from batches.readers import limits
from rulebooks.facts import Facts
from rulebooks.models import RulebookVersion
from rulebooks.prices import PriceTerms
from rulebooks.promotions import Offer
from rulebooks.terms import READING_MARKS, Flag, Propagation, Scope, Status, Surface
from rulebooks.wording import worded

from .batches import Item
from .captures import Capture, Observation
from .catalogue import Product
from .checks import Check
from .fields import FlagsField, MoneyField, SurfacesField, lasting_key
from .stores import Store


class ResultQuerySet(models.QuerySet["Result"]):
    def current(self) -> Self:
        return self.filter(replaced_at=None)

    def waiting(self) -> Self:
        """Overcharges already known on items that still wait for another surface, and so have no finding yet."""
        return self.current().filter(stage=Result.Stage.WAITING, batch_check__replaced_at=None)


class Result(models.Model):
    """One item's verdict in one store. A change adds a row and marks the last as replaced.

    An item has one if it is on a list or has been, or is in an open batch and not plainly aligned.
    """

    class Stage(models.TextChoices):
        JUDGED = "judged"
        # Stored only where an overcharge is already known.
        WAITING = "waiting"
        SUPERSEDED = "superseded"
        WITHDRAWN = "withdrawn"

    store = lasting_key(Store)
    product = lasting_key(Product)
    # As the store's own files give it.
    description = models.CharField(max_length=limits.DESCRIPTION_CHARACTERS, blank=True)
    rulebook = lasting_key(RulebookVersion)
    # The line that gives its expected price, and the check that answers for that until the batch has settled.
    item = lasting_key(Item, null=True)
    batch_check = models.ForeignKey(Check, models.PROTECT, null=True, related_name="results")
    created_at = models.DateTimeField()
    replaced_at = models.DateTimeField(null=True)
    # It rested on something that has been withdrawn.
    void = models.BooleanField(default=False)

    stage = models.CharField(max_length=10, choices=Stage)
    superseded_by = lasting_key(Check, null=True)
    status = models.CharField(max_length=24, choices=Status.choices, blank=True)
    coded_reason = models.TextField()
    compared = SurfacesField()
    shelf_price = MoneyField(null=True)
    pos_price = MoneyField(null=True)
    digital_price = MoneyField(null=True)
    shelf_confirmed_on = models.DateField(null=True)
    pos_activated_on = models.DateField(null=True)
    digital_published_on = models.DateField(null=True)
    # For each surface that states more than a figure: see rulebooks.prices.
    terms = models.JSONField(default=dict, editable=False)
    observation = lasting_key(Observation, null=True)
    promotion_scope = models.CharField(max_length=8, choices=Scope.choices, default=Scope.NONE.value)
    promotion_price = MoneyField(null=True)
    worst_gap_minor = models.BigIntegerField(null=True)
    overcharge_minor = models.BigIntegerField(null=True)
    surfaces_at_issue = SurfacesField()
    propagation = models.CharField(max_length=8, choices=Propagation.choices, blank=True)
    advisory = models.BooleanField(default=False)
    flags = FlagsField()

    # Where each price was printed. There is no line where the capture lacks the item.
    shelf_capture = lasting_key(Capture, null=True)
    pos_capture = lasting_key(Capture, null=True)
    digital_capture = lasting_key(Capture, null=True)
    shelf_line = models.IntegerField(null=True)
    pos_line = models.IntegerField(null=True)
    digital_line = models.IntegerField(null=True)
    shelf_printed = models.TextField(blank=True)
    pos_printed = models.TextField(blank=True)
    digital_printed = models.TextField(blank=True)
    # What few results have. Under a surface, its conflicting rows: [[line, text as printed], ...].
    # Under "in_force" and "ended": the fields of each Offer. Under "promotions": their ids.
    # Under "suspect": the surfaces whose capture was. Under "given": what advisories were given.
    evidence = models.JSONField(default=dict, editable=False)

    objects = ResultQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["batch_check", "item"], condition=Q(replaced_at=None), name="one_current_result_per_item"
            ),
            models.UniqueConstraint(
                fields=["store", "product"],
                condition=Q(replaced_at=None, batch_check=None),
                name="one_current_result_per_product",
            ),
        ]
        indexes = [
            models.Index(fields=["store", "product"], name="results_of_an_item"),
            models.Index(fields=["store"], condition=Q(stage="waiting", replaced_at=None), name="waiting_results"),
        ]

    def __str__(self) -> str:
        return f"{self.product}: {self.status or self.stage}"

    @property
    def reason(self) -> str:
        return worded(self.coded_reason)

    @property
    def facts(self) -> Facts:
        """What the gates were given for a check's item, so that another rulebook can be tried on the same."""
        assert self.item
        in_force, ended = (tuple(map(Offer.from_json, self.evidence.get(name, ()))) for name in ("in_force", "ended"))
        prices = self.item.previous_price, self.item.batch_price, self.shelf_price, self.pos_price, self.digital_price
        tag_confirmed, conflicting = Flag.TAG_UNCONFIRMED not in self.flags, Flag.CONFLICTING_ROWS in self.flags
        marks = tuple(Flag(flag) for flag in self.flags if flag in {*READING_MARKS, Flag.NO_BATCH})
        suspect = tuple(map(Surface, self.evidence.get("suspect", ())))
        given = tuple(self.evidence.get("given", {}).items())
        facts = Facts(*prices, self.compared, tag_confirmed, conflicting, in_force, ended, marks, suspect, given=given)
        terms = tuple((Surface(surface), self.terms_on(surface)) for surface in self.terms)
        return facts._replace(terms=terms, batch_unit=self.item.unit, units_in_doubt=self.status == Status.NOT_COMPARED)

    def terms_on(self, surface: str) -> PriceTerms:
        return PriceTerms.of(self.terms.get(surface))
