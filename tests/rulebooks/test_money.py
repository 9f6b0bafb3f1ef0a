import pytest

from rulebooks.money import Currency, Rounding, currency, money


@pytest.mark.parametrize(
    ("price", "rounded"),
    [("1.005", "1.01 1.00 1.00 1.01"), ("1.015", "1.02 1.02 1.01 1.02"), ("1.011", "1.01 1.01 1.01 1.02")],
)
def test_rounding_modes(price, rounded):
    assert " ".join(Currency().format(Currency().round(money(price), mode)) for mode in Rounding) == rounded


@pytest.mark.parametrize(
    ("code", "price", "text"),
    [
        ("EUR", "6.2", "6.20"),
        ("EUR", "1.995", "1.995"),
        ("JPY", "198", "198"),
        ("kwd", "5.6", "5.600"),
        ("RSD", "9", "9.00"),
    ],
)
def test_a_price_keeps_its_digits(code, price, text):
    assert currency(code).format(money(price)) == text


@pytest.mark.parametrize("code", ["EURO", "XAU", ""])
def test_an_unknown_currency_is_named(code):
    with pytest.raises(ValueError, match=f'"{code}" is not an ISO 4217'):
        currency(code)
