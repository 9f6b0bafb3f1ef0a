"""An invented grocer: its files for any day, with seeded faults. Pure."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import product
from random import Random

from rulebooks.terms import Surface

DAYS = 8
STORES = {
    "101": "Harbour Road", "102": "Old Market", "103": "Station Square", "104": "Riverside",
    "105": "Mill Lane", "106": "Castle Street", "201": "Airport Retail Park", "202": "University",
    "203": "West Strand", "204": "Orchard Park", "205": "Bridge End", "206": "Town Centre",
}  # fmt: skip
_SHELVES = {
    "1": ("Whole milk", "Oat drink", "Salted butter", "Greek yoghurt", "Mature cheddar", "Double cream"),
    "2": ("Sourdough loaf", "Seeded rolls", "Flour tortillas", "Croissants", "Rye crackers", "Bagels"),
    "3": ("Spaghetti", "Basmati rice", "Chopped tomatoes", "Olive oil", "Chickpeas", "Red lentils"),
    "4": ("Ground coffee", "Breakfast tea", "Orange juice", "Sparkling water", "Cocoa", "Apple juice"),
    "7": ("Porridge oats", "Muesli", "Strawberry jam", "Honey", "Peanut butter", "Dark chocolate"),
    "10": ("Laundry liquid", "Bin liners", "Kitchen roll", "Dish soap", "Shower gel", "Toothpaste"),
}
_RANGES = ("value", "standard", "organic", "family pack")
# These have no web shop, and pay more for what batches price.
_CITY = ("103", "202", "206")
SHUT_ON_SUNDAYS = "204"
_NEVER_SLIP = ("103", "202", "204")
_BATCH_SIZE = 12
_ROTATION = 8
OLD_BATCH_DAY = -14
# On the last day of the story.
_TILL_MISSED = ("104", "106", "205")
_TILL_IN_CENTS = "206"
_NO_SHELF_FILE = "203"
_WRONG_TAG_EVERYWHERE = ("101", "102", "105", "201")
_SALE_TAG_LEFT_UP = ("101", "106")


@dataclass(frozen=True)
class Article:
    number: int
    description: str
    aisle: str

    @property
    def code(self) -> str:
        return f"{4100 + self.number:06}"

    @property
    def barcode(self) -> str:
        digits = f"200{self.number * 7919:09}"  # 20 starts the numbers that are kept for in-store use.
        return digits + str(-sum(int(digit) * (3 if at % 2 else 1) for at, digit in enumerate(digits)) % 10)

    @property
    def web_id(self) -> str:
        return f"web-{9000 + self.number}"


_NAMES = [(f"{name}, {line}", aisle) for aisle, names in _SHELVES.items() for name, line in product(names, _RANGES)]
Random(1).shuffle(_NAMES)
ARTICLES = [Article(number, *named) for number, named in enumerate(_NAMES)]
_IN_OLD_BATCH = ARTICLES[_BATCH_SIZE * _ROTATION :][:_BATCH_SIZE]
_ON_DISPLAY = ARTICLES[:-3]  # The others are on the till alone.
_PROMOTED, _IN_NO_BATCH = _ON_DISPLAY[108:114], _ON_DISPLAY[114:]
_NEVER_LIVE, _NOT_ON_TILL = _IN_NO_BATCH[-2:]
# By how much prices that no recent batch has touched are out on the last day.
_STRAYS = {
    ("101", Surface.POS, _IN_NO_BATCH[0]): 80,
    ("101", Surface.POS, _IN_OLD_BATCH[0]): 35,
    ("102", Surface.SHELF, _IN_NO_BATCH[1]): -45,
    **{("101", Surface.SHELF, article): 25 for article in _IN_NO_BATCH[2:14]},
    **{("103", surface, _IN_OLD_BATCH[1]): 30 for surface in Surface},
}
_PROMOTION_DAYS = range(DAYS - 6, DAYS - 1)

# Items whose price is more than a figure: their cells under these headers, on the tag and at the till.
_TERMS = ["Price unit", "Deal", "Card price", "Net content", "Unit price", "Unit price per"]
_CHEESE, _CARROTS, _LEMONADE, _BEANS, _OIL = (
    Article(len(ARTICLES) + at, name, aisle)
    for at, (name, aisle) in enumerate(
        [
            ("Farmhouse cheddar, cut to order", "1"),
            ("Carrots, loose", "3"),
            ("Lemonade, 2 l", "4"),
            ("Coffee beans, 1 kg", "4"),
            ("Rapeseed oil, 500 ml", "3"),
        ]
    )
)
_WITH_TERMS = {
    _CHEESE: ("1.99|100 g", "19.90|kg"),
    _CARROTS: ("1.29|kg", "1.29|kg"),
    _LEMONADE: ("1.79||2 for 3.00", "1.79||2 for 3.00"),
    _BEANS: ("14.99|||11.99", "14.99|||11.99"),
    _OIL: ("2.40||||500 ml|4.80|l", "2.40"),
}
# On the last day.
_TERMS_STORE = "102"
_SALES_STORE, _RANG_TOO_DEAR = "101", ARTICLES[5]
_WRONG_TERMS = {
    (_CHEESE, Surface.POS): "24.90|kg",
    (_LEMONADE, Surface.POS): "1.79",
    (_BEANS, Surface.POS): "14.99|||13.99",
    (_OIL, Surface.SHELF): "2.40||||500 ml|4.00|l",
}


@dataclass(frozen=True)
class Grocer:
    """Days are counted from `first_day`. Prices are in cents."""

    first_day: date

    def date_of(self, day: int) -> date:
        return self.first_day + timedelta(days=day)

    def stores_file(self, currency: str, time_zone: str) -> bytes:
        rows = []
        for code, name in STORES.items():
            region, closed_on = "North" if code < "200" else "South", "Sun" * (code == SHUT_ON_SUNDAYS)
            zone, surfaces = ("City", "shelf pos") if code in _CITY else ("Standard", "shelf pos digital")
            rows.append([code, name, region, zone, surfaces, closed_on, currency, time_zone])
        return _csv(["store", "name", "region", "zone", "surfaces", "closed_on", "currency", "time_zone"], rows)

    def catalogue_file(self) -> bytes:
        rows = (
            [a.code, alias, a.description, a.aisle]
            for a in (*ARTICLES, *_WITH_TERMS)
            for alias in (a.barcode, a.web_id)
        )
        return _csv(["item_ref", "alias", "description", "aisle"], rows)

    def promotions_file(self) -> bytes:
        first, last = self.date_of(_PROMOTION_DAYS[0]), self.date_of(_PROMOTION_DAYS[-1])
        rows = [["all", a.code, "in_store", _text(_sale_price(a)), first, last] for a in _PROMOTED]
        days = map(self.date_of, (DAYS - 1, DAYS + 5))
        rows.append(["105", _NEVER_LIVE.code, "in_store", _text(_sale_price(_NEVER_LIVE)), *days])
        return _csv(["store", "item_ref", "scope", "price", "starts_on", "ends_on"], rows)

    def history_file(self) -> bytes:
        """One store's weekly prices for the half year before its first night."""
        rows = []
        for article, week in product(ARTICLES, range(-26, 0)):
            promoted = article in _PROMOTED and (week + article.number) % 6 == 0
            cents = _sale_price(article) if promoted else _price(article, 7 * week)
            cents -= cents // 8 if week < -9 and article.number % 45 == 38 else 0
            rows.append([next(iter(STORES)), article.code, self.date_of(7 * week), _text(cents), int(promoted)])
        return _csv(["store", "item_ref", "date", "price", "on_promotion"], rows)

    def batch_file(self, day: int) -> bytes:
        effective = f"{self.date_of(day - 1)} 18:00" if day == DAYS - 1 else self.date_of(day)
        rows = []
        for (zone, store), a in product((("Standard", ""), ("City", _CITY[0])), _batch(day)):
            prices = (_text(_price(a, each, store)) for each in (day - 1, day))
            rows.append([f"PC-{self.date_of(day):%y%m%d}-{zone}", effective, zone, a.code, a.description, *prices])
        return _csv(["Batch", "Effective from", "Zone", "SKU", "Description", "Was", "New price"], rows)

    def till_file(self, store: str, day: int) -> bytes:
        mark = "" if (store, day) == (_TILL_IN_CENTS, DAYS - 1) else ","
        listed = (a for a in ARTICLES if (store, day, a) != ("101", DAYS - 1, _NOT_ON_TILL))
        rows = [[a.barcode, _text(_shown(a, day, store, Surface.POS)[0])] for a in listed]
        rows += ([a.barcode, *_with_terms(a, day, store, Surface.POS)] for a in _WITH_TERMS)
        return _csv(["EAN", "Price", *_TERMS[:3]], ([cell.replace(".", mark) for cell in row] for row in rows), ";")

    def shelf_file(self, day: int) -> bytes:
        rows = []
        for store, article in product(STORES, _ON_DISPLAY):
            if (store, day) != (_NO_SHELF_FILE, DAYS - 1):
                price, since = _shown(article, day, store, Surface.SHELF)
                confirmed = Random(f"printed {store} {article.code} {since}").random() > 0.06
                rows.append([store, article.code, self.date_of(since) if confirmed else "", _text(price)])
        for store, a in product(STORES, _WITH_TERMS):
            if (store, day) != (_NO_SHELF_FILE, DAYS - 1):
                rows.append([store, a.code, self.date_of(OLD_BATCH_DAY), *_with_terms(a, day, store, Surface.SHELF)])
        return _csv(["Store", "Item code", "Reprinted on", "Price", *_TERMS], rows)

    def spot_check(self, store: str, day: int, surface: Surface) -> bytes:
        """From the weeks before the feeds were set up, when more tags were wrong."""
        rows = []
        for article in _ON_DISPLAY:
            slipped = surface is Surface.SHELF and Random(f"{store} {day} {article.code}").random() < -(day + 7) / 1500
            cents = _price(article, day, store) - Random(article.code).choice((20, 30, -20)) * slipped
            # One price falls each week, or the till's file would be taken for a stale one.
            cents -= day // 7 * (article is _ON_DISPLAY[0])
            rows.append([article.code, self.date_of(day), _text(cents)])
        return _csv(["Item code", "Reprinted on" if surface is Surface.SHELF else "Exported", "Price"], rows)

    def sales_file(self, day: int) -> bytes:
        """One store's day. On the last, one till rang an item too dear."""
        store, rows = _SALES_STORE, []
        for article, sale in product(ARTICLES[:40], range(6)):
            chance = Random(f"sold {day} {article.code} {sale}")
            cents, quantity = (
                min(_shown(article, day, store, s)[0] for s in (Surface.SHELF, Surface.POS)),
                chance.randint(1, 3),
            )
            cents += 40 * ((day, article) == (DAYS - 2, _RANG_TOO_DEAR))
            at = f"{self.date_of(day)} {9 + 2 * sale}:{chance.randint(10, 59)}"
            rows.append([store, chance.randint(10_000, 99_999), at, article.code, quantity, _text(cents * quantity)])
        return _csv(["Store", "Receipt", "Date", "SKU", "Quantity", "Paid"], rows)

    def web_file(self, day: int) -> bytes:
        products = [{"id": a.web_id, "price": _text(_shown(a, day, "web", Surface.DIGITAL)[0])} for a in _ON_DISPLAY]
        return json.dumps({"products": products}, indent=1).encode()


def _batch(day: int) -> Sequence[Article]:
    return _IN_OLD_BATCH if day == OLD_BATCH_DAY else ARTICLES[_BATCH_SIZE * (day % _ROTATION) :][:_BATCH_SIZE]


def _change_days(article: Article, day: int) -> range:
    turn = article.number // _BATCH_SIZE
    return range(turn, day + 1, _ROTATION) if turn < _ROTATION else range(0)


def _price(article: Article, day: int, store: str = "") -> int:
    chance = Random(article.code)
    base, steps = 10 * chance.randint(12, 70) + 9, chance.sample((-30, -20, 20, 30, 40, 60), 3)
    changes = len(_change_days(article, day)) + (article in _IN_OLD_BATCH and day >= OLD_BATCH_DAY)
    return (
        base + (steps[changes % 3] if changes else 0) + 20 * (store in _CITY and article.number < _PROMOTED[0].number)
    )


def _sale_price(article: Article) -> int:
    return _price(article, 0) * 7 // 100 * 10 + 9


def _shown(article: Article, day: int, store: str, surface: Surface) -> tuple[int, int]:
    """What a surface shows, and the day since which it has."""
    if article in _PROMOTED and surface is not Surface.DIGITAL and day >= _PROMOTION_DAYS[0]:
        left_up = surface is Surface.SHELF and store in _SALE_TAG_LEFT_UP and article == _PROMOTED[0]
        ends = _PROMOTION_DAYS[-1] + 1 + left_up
        return (_sale_price(article), _PROMOTION_DAYS[0]) if day < ends else (_price(article, day), ends)
    if not (changes := _change_days(article, day)):
        stray = _STRAYS.get((store, surface, article), 0) if day == DAYS - 1 else 0
        return _price(article, day, store) + stray, day if stray else OLD_BATCH_DAY

    changed = changes[-1]
    chance = Random(f"{article.code} {changed} {store} {surface}")
    rate = {Surface.SHELF: 0.025, Surface.POS: 0.012, Surface.DIGITAL: 0.012}[surface]
    days_wrong = chance.choice((1, 1, 1, 1, 2, 2, 3)) if chance.random() < rate and store not in _NEVER_SLIP else 0
    mistyped = days_wrong and surface is Surface.POS and chance.random() < 0.4
    if changed == DAYS - 1:
        missed = surface is Surface.POS and store in _TILL_MISSED
        everywhere = surface is Surface.SHELF and store in _WRONG_TAG_EVERYWHERE and article == _batch(changed)[2]
        days_wrong = max(days_wrong, missed or everywhere)
    if day < changed + days_wrong:
        wrong = _price(article, day, store) + 100 if mistyped else _price(article, changed - 1, store)
        return wrong, changed - _ROTATION
    return _price(article, day, store), changed + days_wrong


def _with_terms(article: Article, day: int, store: str, surface: Surface) -> list[str]:
    wrong = _WRONG_TERMS.get((article, surface)) if (store, day) == (_TERMS_STORE, DAYS - 1) else None
    return (wrong or _WITH_TERMS[article][surface is Surface.POS]).split("|")


def _text(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02}"


def _csv(header: list[str], rows: Iterable[Sequence[object]], separator: str = ",") -> bytes:
    text = io.StringIO()
    padded = ([*row, *[""] * (len(header) - len(row))] for row in rows)
    csv.writer(text, delimiter=separator).writerows([header, *padded])
    return text.getvalue().encode()
