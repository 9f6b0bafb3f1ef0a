"""What stands in one store, worked out from what was sent to it.

Written from the documented rules, and importing nothing from the product, so that the two do not share a mistake.
Prices are whole cents, and times are the store's own.
"""

from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta

SURFACES = ("shelf", "pos", "digital")
SCOPES = {"all": SURFACES, "in_store": ("shelf", "pos"), "digital": ("digital",)}
OPENS_AT = time(7)
UNUSABLE = "unreadable, or given twice"


@dataclass(frozen=True)
class Row:
    price: int | str | None
    sale: int | None = None
    sale_from: date | None = None
    sale_to: date | None = None
    stamped_on: date | None = None

    def price_on(self, surface, day):
        if self.sale and (surface == "shelf" or self.sale_from <= day <= self.sale_to):
            return self.sale
        return self.price


@dataclass
class File:
    taken_at: datetime
    rows: dict
    full: bool = True
    suspect: bool = False


@dataclass
class Batch:
    reference: str
    effective_at: datetime
    sent_at: datetime
    prices: dict


@dataclass(frozen=True)
class Promotion:
    item: str
    scope: str
    price: int
    starts_on: date | None = None
    ends_on: date | None = None

    @property
    def key(self):
        return self.item, self.scope, self.starts_on


@dataclass
class Look:
    at: datetime
    price: int


@dataclass
class Shop:
    now: datetime
    files: dict = field(default_factory=lambda: {surface: [] for surface in SURFACES})
    batches: list = field(default_factory=list)
    promotions: dict = field(default_factory=dict)
    listed_by_feed: set = field(default_factory=set)
    promoted_at: dict = field(default_factory=dict)
    looks: dict = field(default_factory=dict)
    accepted: set = field(default_factory=set)

    @property
    def today(self):
        return self.now.date()

    # What was sent and done.

    def take_file(self, surface, file):
        self.files[surface].append(file)
        self.files[surface].sort(key=lambda each: each.taken_at)

    def take_batch(self, batch):
        """A revision that comes before its batch is due replaces it at once."""
        self.batches = [b for b in self.batches if b.reference != batch.reference or b.effective_at <= self.now]
        self.batches.append(batch)

    def take_promotions(self, promotions, by_feed):
        stated = {promotion.key: promotion for promotion in promotions}
        last_day = self.today if self.now.time() >= OPENS_AT else self.today - timedelta(days=1)
        for key, old in self.promotions.items():
            if key not in stated and (old.starts_on is None or (by_feed and key in self.listed_by_feed)):
                self.promotions[key] = replace(old, ends_on=min(old.ends_on or last_day, last_day))
        self.promotions |= stated
        if by_feed:
            self.listed_by_feed = set(stated)
        for promotion in promotions:
            self.promoted_at.setdefault(promotion.item, set()).add(promotion.price)

    def take_look(self, item, price):
        self.looks[item] = Look(self.now, price)

    def take_acceptance(self, item, shown, promotion):
        """`shown` and `promotion` are the prices on the finding that the person had before them."""
        self.accepted.add((item, "above the tag", shown["pos"], shown["shelf"]))
        for surface in ("pos", "digital") if promotion else ():
            for price in (promotion, self.promotion(item, surface)):
                self.accepted.add((item, f"{surface} above the promotion", shown[surface], price))

    # What stands.

    def standing_files(self, surface, until=None):
        """The newest full file, and the partial ones taken since."""
        standing = []
        for file in self.files[surface]:
            if until is None or file.taken_at <= until:
                standing = [file] if file.full else [*standing, file]
        return standing

    def row(self, item, surface, until=None):
        rows = [file.rows[item] for file in self.standing_files(surface, until) if item in file.rows]
        return rows[-1] if rows else Row(None)

    def price(self, item, surface):
        exported = self.row(item, surface).price_on(surface, self.today)
        return self.looks[item].price if surface == "shelf" and self.look_stands(item) else exported

    def look_stands(self, item):
        """A look outranks exports until a later confirmed reprint. One of the same day is later if its price is new."""
        if not (look := self.looks.get(item)):
            return False
        day = look.at.date()
        then = self.row(item, "shelf", look.at).price_on("shelf", day)
        for file in self.files["shelf"]:
            if file.taken_at > look.at and not file.suspect and (row := file.rows.get(item)) and row.stamped_on:
                price = row.price_on("shelf", day)
                if isinstance(price, int) and (row.stamped_on > day or (row.stamped_on == day and price != then)):
                    return False
        # A look that only confirmed the export says nothing against a later change in it.
        return not (look.price == then != self.row(item, "shelf").price_on("shelf", day))

    def prices(self, item):
        """By surface, for those that give a usable one."""
        return {surface: price for surface in SURFACES if isinstance(price := self.price(item, surface), int)}

    def has_an_unusable_price(self, item):
        return any(self.price(item, surface) == UNUSABLE for surface in SURFACES)

    def items(self):
        files = [file for surface in SURFACES for file in self.standing_files(surface)]
        return sorted({item for file in files for item in file.rows} | set(self.looks))

    def batch(self, item):
        due = [batch for batch in self.batches if batch.effective_at <= self.now]
        revisions = {batch.reference: batch for batch in due}.values()
        holding = [batch for batch in revisions if item in batch.prices]
        return max(holding, key=lambda batch: (batch.effective_at, batch.sent_at), default=None)

    def promotion(self, item, surface):
        prices = [
            each.price
            for each in self.promotions.values()
            if each.item == item
            and surface in SCOPES[each.scope]
            and (each.starts_on or date.min) <= self.today <= (each.ends_on or date.max)
        ]
        return min(prices, default=None)

    def expected(self, item, surface):
        batch = self.batch(item)
        return self.promotion(item, surface) or (batch.prices[item] if batch else None)

    def has_a_suspect_file(self):
        return any(file.suspect for surface in SURFACES for file in self.standing_files(surface))

    def files_are_in(self, item=None):
        """Every surface has a sound full file of today, taken since the item's batch took effect."""
        since = datetime.combine(self.today, time())
        for batch in self.batches:
            if item in batch.prices and batch.effective_at <= self.now:
                since = max(since, batch.effective_at)
        return not self.has_a_suspect_file() and all(
            any(file.full and file.taken_at >= since for file in self.files[surface]) for surface in SURFACES
        )

    # What follows from it.

    def overcharges(self):
        """Each as (item, what, the price charged, the price that it is above)."""
        found = set()
        for item in self.items():
            prices = self.prices(item)
            limits = [("above the tag", "pos", prices.get("shelf"))]
            limits += [(f"{s} above the promotion", s, self.promotion(item, s)) for s in ("pos", "digital")]
            for what, surface, limit in limits:
                if limit and prices.get(surface, 0) > limit:
                    found.add((item, what, prices[surface], limit))
        return found

    def has_an_accepted_overcharge(self, item):
        return any(each[0] == item for each in self.overcharges() & self.accepted)

    def is_right(self, item):
        prices, others = self.prices(item), set()
        if not prices or self.has_an_unusable_price(item):
            return False
        for surface, price in prices.items():
            if (expected := self.expected(item, surface)) is None:
                others.add(price)
            elif price != expected:
                return False
        # Surfaces that agree on a promotion's price after its end are a sale left up.
        return len(others) <= 1 and not others & self.promoted_at.get(item, set())

    def tag_and_till_differ(self, item):
        """No promotion can explain that: each scope names both or neither."""
        prices = self.prices(item)
        return "shelf" in prices and "pos" in prices and prices["shelf"] != prices["pos"]

    def coverage(self):
        """The items that any surface prices, and those held against another surface or an expected price."""
        priced = [item for item in self.items() if any(self.price(item, surface) for surface in SURFACES)]
        return len(priced), sum(map(self.is_compared, priced))

    def is_compared(self, item):
        prices = self.prices(item)
        if len(prices) > 1 or (prices and self.batch(item)):
            return True
        # With no batch, an unusable price ends the matter before any promotion is looked at.
        return not self.has_an_unusable_price(item) and any(self.promotion(item, surface) for surface in prices)
