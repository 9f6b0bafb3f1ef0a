"""All that a file says of a price beside its figure. A price that is only a figure has none of this."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from .money import Currency, Money


class Deal(NamedTuple):
    """So many for a total, or for the price of `paid_for` of them."""

    quantity: int
    total: Money = 0
    paid_for: int = 0

    def cost(self, single: Money) -> Money:
        return self.paid_for * single if self.paid_for else self.total

    def in_words(self, currency: Currency) -> str:
        return f"{self.quantity} for {self.paid_for or currency.format(self.total)}"


class PriceTerms(NamedTuple):
    """Amounts are gross, and without a deposit. Units are spelled as in rulebooks.measures."""

    unit: str = ""
    # Whether its file could have stated a deal, or a members' price.
    can_state_deal: bool = False
    can_state_member_price: bool = False
    deal_quantity: int = 0
    deal_total: Money = 0
    deal_paid_for: int = 0
    # The price is the deal's share, since its cell held nothing else.
    deal_only: bool = False
    # The text of a deal or a members' price that could not be read.
    unread_offer: str = ""
    member_price: Money = 0
    # Where the file's price is net: the percentage that was added, in millionths.
    tax_added: int = 0
    deposit: Money = 0
    # What a label says beside the price.
    net_content: str = ""
    unit_price: Money = 0
    unit_price_unit: str = ""
    # How many of that unit the price buys, or 0 where the measures do not tell.
    units_in_pack: float = 0
    prior_price: Money = 0

    @classmethod
    def of(cls, stated: Mapping[str, Any] | None) -> Self:
        return cls(**stated or {})

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value}

    @property
    def deal(self) -> Deal | None:
        return Deal(self.deal_quantity, self.deal_total, self.deal_paid_for) if self.deal_quantity else None

    def with_price(self, price: Money | None) -> Money | str | None:
        """What changes when anything does that a customer is told. It is the price, where that is all."""
        told = self.unit, self.deal and tuple(self.deal), self.member_price, self.unit_price, self.prior_price
        return f"{price} {told}" if price is not None and any(told) else price


PLAIN = PriceTerms()
