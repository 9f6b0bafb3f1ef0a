"""What could not be read, and what has been read since. Whether a thing is still unread follows from both."""

from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.db import models
from django.db.models import Exists, OuterRef, Q, Value
from django.db.models.functions import Concat
from django.db.models.lookups import IsNull

from batches.lib import clock
from batches.readers import limits
from batches.readers.roles import Role

from .batches import REFERENCE_CHARACTERS
from .captures import Capture
from .checks import Check
from .fields import AppendOnly
from .stores import Store
from .uploads import SourceFile, Upload

if TYPE_CHECKING:
    from pricedesk.accounts.models import User


class UnreadQuerySet(models.QuerySet["Unread"]):
    def for_user(self, user: "User") -> Self:
        return self.all() if user.is_head_office else self.filter(store__in=Store.objects.for_user(user))

    def standing(self) -> Self:
        """Age answers nothing. Nor does a file that has since been withdrawn."""
        asked = self.filter(answered=False).exclude(store__active=False)
        # On most days there is none, and the whole question is a long one.
        return asked.exclude(_answered()) if asked.exists() else asked

    def set_answered_aside(self) -> None:
        if (asked := self.filter(answered=False)).exists():
            self.model.objects.filter(pk__in=asked.filter(_answered()).values("pk")).update(answered=True)

    def question_answers(self) -> None:
        """Once something that may have answered them has been taken back."""
        self.filter(answered=True).update(answered=False)
        self.set_answered_aside()


class Unread(models.Model):
    """Something in a file that was meant for a store, and did not reach it."""

    class Kind(models.TextChoices):
        REFUSED = "refused", "Refused"
        STRAY = "stray", "For no known store"
        ROWS = "rows", "Rows left out"
        STRAY_ROWS = "stray_rows", "Rows for no known store"
        CUT_SHORT = "cut_short", "Cut short"

    kind = models.CharField(max_length=10, choices=Kind)
    file = models.ForeignKey(SourceFile, models.CASCADE, related_name="unread")
    # Null where it holds no store back, and is head office's to see to.
    store = models.ForeignKey(Store, models.PROTECT, null=True, related_name="+")
    # What would answer it. A record counts as a batch, and as that batch's promotions.
    role = models.CharField(max_length=12, choices=Role.choices)
    reference = models.CharField(max_length=REFERENCE_CHARACTERS, blank=True)
    # An export from before this is no answer. Null for a batch whose time is only that of its arrival.
    taken_at = models.DateTimeField(null=True)
    # It was when last asked, so that no page has to ask again about every row of the past.
    answered = models.BooleanField(default=False)

    objects = UnreadQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["store"], condition=Q(answered=False), name="still_unread")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.file}"


class ReadList(models.Model):
    """A batch or another list that was read, even if it changed nothing. For a surface, a capture says as much."""

    file = models.ForeignKey(SourceFile, models.CASCADE, related_name="lists")
    # Those that it had rows for.
    stores = models.ManyToManyField(Store, related_name="+")
    role = models.CharField(max_length=12, choices=Role.choices)
    reference = models.CharField(max_length=REFERENCE_CHARACTERS, blank=True)
    taken_at = models.DateTimeField(null=True)
    full = models.BooleanField(default=True)
    # A digest of each row that was left out, so that one which has been dealt with is known when it comes again.
    left_out = models.JSONField(default=list)

    class Meta:
        indexes = [models.Index(fields=["role", "reference", "file"], name="lists_by_reference")]

    def __str__(self) -> str:
        return self.reference or str(self.file)


class UnknownCode(models.Model):
    """What files have named as a store, or as a zone or region, and that none of our stores has."""

    code = models.CharField(max_length=limits.CODE_CHARACTERS, unique=True)
    files = models.ManyToManyField(SourceFile, related_name="unknown_codes")
    # As its last decision has it.
    foreign = models.BooleanField("none of ours", default=False)

    class Meta:
        ordering = ["code"]

    def __str__(self) -> str:
        return self.code


class CodeDecision(AppendOnly):
    code = models.ForeignKey(UnknownCode, models.PROTECT, related_name="decisions")
    foreign = models.BooleanField("none of ours")
    note = models.TextField()
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=clock.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.code} is {'none of ours' if self.foreign else 'no longer set aside'}"


_READ_SINCE = Q(upload__gt=OuterRef("file__upload"), upload__state=Upload.State.DONE, upload__withdrawn_at=None)


def _answered() -> Q:
    put_away = Q(file__upload__dismissed_at__isnull=False) | Q(file__upload__withdrawn_at__isnull=False)
    read = _same_bytes_read() | _full_capture_since() | _list_read_since()
    return put_away | read | _batch_withdrawn() | _none_of_ours()


def _same_bytes_read() -> Q:
    """As under a mended mapping, or under its right name. What that reading left out has rows of its own."""
    again = SourceFile.objects.filter(_READ_SINCE, sha256=OuterRef("file__sha256"), role=OuterRef("file__role"))
    here = Q(Exists(again.filter(upload__stores=OuterRef("store")))) & ~Q(kind=Unread.Kind.CUT_SHORT)
    return here | Q(Exists(again), kind=Unread.Kind.STRAY)


def _full_capture_since() -> Q:
    since = OuterRef("taken_at")
    newer = Q(taken_at__gt=since) | Q(taken_at=since, file__upload__gt=OuterRef("file__upload"))
    captures = Capture.objects.filter(newer, surface=OuterRef("role"), full=True, holds_from__gte=since)
    serving = Q(feed__stores=OuterRef("store")) | Q(feed__stores=None)
    chain_wide = Q(Exists(captures.filter(serving, store=None)), store__isnull=False)
    return Q(Exists(captures.filter(store=OuterRef("store")))) | chain_wide


def _list_read_since() -> Q:
    withdrawn_here = _checks_of_its_batch().filter(state=Check.State.WITHDRAWN, store=OuterRef(OuterRef("store")))
    lists = ReadList.objects.filter(
        Q(reference=OuterRef("reference")) | Q(reference=""),
        ~Exists(withdrawn_here),
        role=OuterRef("role"),
        full=True,
        file__upload__gt=OuterRef("file__upload"),
        file__upload__withdrawn_at=None,
    )
    # Where either time is not known, neither export is the older.
    needed = OuterRef("taken_at")
    lists = lists.filter(Q(taken_at=None) | Q(taken_at__gte=needed) | Q(IsNull(needed, True)))
    # A revision touches only the stores that it has rows for. Whose the other kinds' rows were is only a guess.
    sent_here = ~Q(kind=Unread.Kind.ROWS) & Exists(lists.filter(file__upload__stores=OuterRef("store")))
    return Q(Exists(lists.filter(stores=OuterRef("store")))) | sent_here | (Q(store=None) & Exists(lists))


def _batch_withdrawn() -> Q:
    """In the row's store or, where it never reached that one, in all that it did."""
    checks = _checks_of_its_batch()
    withdrawn, standing = checks.filter(state=Check.State.WITHDRAWN), checks.filter(replaced_at=None)
    return Q(Exists(withdrawn.filter(store=OuterRef("store")))) | Q(Exists(withdrawn), ~Exists(standing))


def _checks_of_its_batch() -> models.QuerySet[Check]:
    """Of the batch that the outer row is about. A stored reference may have its day after it."""
    named = Q(batch__reference=OuterRef("reference")) | Q(
        batch__reference__startswith=Concat(OuterRef("reference"), Value(" ("))
    )
    return Check.objects.filter(named, sent_with=OuterRef("file__upload"))


def _none_of_ours() -> Q:
    codes = UnknownCode.objects.filter(files=OuterRef("file"))
    strays = Q(kind__in=(Unread.Kind.STRAY, Unread.Kind.STRAY_ROWS))
    return strays & Exists(codes) & ~Exists(codes.filter(foreign=False))
