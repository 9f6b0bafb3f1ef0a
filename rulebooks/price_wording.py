"""A price's terms for people, and for programs."""

from decimal import Decimal

from .measures import in_words, per
from .money import SCALE, Currency
from .prices import PriceTerms
from .terms import Flag


def terms_as_fields(terms: PriceTerms, currency: Currency) -> dict[str, str | int | None] | None:
    """None for a price that is only a figure."""

    def amount(value: int) -> str | None:
        return currency.format(value or None)

    fields = {
        "unit": in_words(terms.unit) or None,
        "deal_quantity": terms.deal_quantity or None,
        "deal_price": amount(terms.deal_total),
        "deal_items_paid_for": terms.deal_paid_for or None,
        "member_price": amount(terms.member_price),
        "unread_offer": terms.unread_offer or None,
        "tax_added": _percent(terms.tax_added) if terms.tax_added else None,
        "deposit": amount(terms.deposit),
        "net_content": in_words(terms.net_content) or None,
        "unit_price": amount(terms.unit_price),
        "unit_price_unit": in_words(terms.unit_price_unit) or None,
        "prior_price": amount(terms.prior_price),
    }
    return fields if any(fields.values()) else None


def terms_in_words(terms: PriceTerms, currency: Currency) -> dict[str, str]:
    """All but its unit. Each is under the flag that would put it at fault, if any does."""
    money, content = currency.format, terms.net_content != terms.unit and in_words(terms.net_content)
    phrases = {
        Flag.DEAL_DIFFERS.value: terms.deal and terms.deal.in_words(currency),
        Flag.MEMBER_PRICE_DIFFERS.value: terms.member_price and f"members {money(terms.member_price)}",
        "deal_only": terms.deal_only and "no single price stated",
        "unread_offer": terms.unread_offer and f"unread offer “{terms.unread_offer}”",
        "tax": terms.tax_added and f"{_percent(terms.tax_added)}% tax added to the net price",
        "deposit": terms.deposit and f"plus {money(terms.deposit)} deposit",
        "unit_price_wrong": terms.unit_price and f"unit price {money(terms.unit_price)}{per(terms.unit_price_unit)}",
        "contents": content and f"contents {content}",
        "prior_price_wrong": terms.prior_price and f"lowest price of 30 days {money(terms.prior_price)}",
    }
    return {name: phrase for name, phrase in phrases.items() if isinstance(phrase, str) and phrase}


def terms_as_text(terms: PriceTerms, currency: Currency) -> str:
    """For one cell of an export."""
    unit = per(terms.unit).strip().replace("/", "per ", 1)
    return "; ".join(filter(None, (unit, *terms_in_words(terms, currency).values())))


def _percent(millionths: int) -> str:
    return f"{Decimal(millionths) / SCALE:f}"
