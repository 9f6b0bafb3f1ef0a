from datetime import date

from hypothesis import given, settings
from hypothesis import strategies as st

from batches.domain.reconcile import Setting, reconcile_tables
from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.source import Source
from rulebooks.definition import DECIDABLE, Rules
from rulebooks.facts import Facts
from rulebooks.judging import judge
from rulebooks.money import Currency, Rounding, money
from rulebooks.promotions import Offer
from rulebooks.routing import counted, summarise
from rulebooks.terms import CLEARED, EXCEPTIONS, SURFACES, Basis, Flag, Scope
from tests.running import EFFORT

# Few and close together, so that every gate is reached often.
TEXTS = ["0", "1.00", "1.98", "1.99", "1.995", "2.00", "2.005", "2.01", "2.50"]
amounts = st.sampled_from(TEXTS).map(money)
perhaps = st.one_of(amounts, amounts, amounts, st.none())
surfaces = st.sets(st.sampled_from(SURFACES), min_size=1).map(lambda chosen: tuple(s for s in SURFACES if s in chosen))
scopes = st.sampled_from([Scope.DIGITAL, Scope.IN_STORE, Scope.ALL])
offers = st.lists(st.tuples(amounts, scopes).map(lambda fields: Offer(*fields)), max_size=2)
facts = st.builds(
    Facts,
    *[perhaps] * 5,
    compared=surfaces,
    in_force=offers.map(tuple),
    ended=offers.map(tuple),
    marks=st.just(()),
    suspect=st.just(()),
    basis=st.just(Basis.BATCH),
    regular=st.just(()),
    given=st.just(()),
    terms=st.just(()),
    batch_unit=st.just(""),
    units_in_doubt=st.just(False),
)
rulebooks = st.builds(
    Rules,
    tolerance_minor=st.integers(1, 3),
    rounding=st.sampled_from(Rounding),
    in_store_scope=surfaces,
    decision_statuses=st.lists(st.sampled_from(DECIDABLE), unique=True).map(tuple),
)
currencies = st.sampled_from([0, 2, 3]).map(lambda decimals: Currency("", decimals))


@settings(max_examples=1000)
@given(facts, rulebooks, currencies)
def test_a_missing_price_never_clears(facts, rules, currency):
    for name in ("batch", *facts.compared):
        verdict = judge(facts._replace(**{str(name): None}), rules, currency)
        assert verdict.status == "not_determinable"
        assert summarise(counted([verdict]), rules).route != "clear"


@settings(max_examples=500)
@given(facts, rulebooks, currencies)
def test_doubt_clears_nothing_and_hides_no_exception(facts, rules, currency):
    status = judge(facts, rules, currency).status
    for doubted in (facts._replace(suspect=facts.compared[:1]), facts._replace(marks=(Flag.READING_UNCONFIRMED,))):
        assert judge(doubted, rules, currency).status == (status if status in EXCEPTIONS else "not_determinable")


@settings(max_examples=2000)
@given(facts, rulebooks, currencies)
def test_an_exception_always_names_a_surface_and_a_cleared_item_none(facts, rules, currency):
    verdict = judge(facts, rules, currency)
    assert set(verdict.surfaces_at_issue) <= set(facts.compared)
    assert verdict.surfaces_at_issue or verdict.status not in EXCEPTIONS
    assert not (verdict.surfaces_at_issue and verdict.status in CLEARED)
    assert verdict.listed or (verdict.overcharge_minor or 0) <= 0
    assert verdict.reason[0].isupper()


def rows(*columns):
    return st.lists(st.tuples(st.sampled_from("ABCD"), *columns).map(",".join), min_size=1, max_size=8)


cells = st.sampled_from([*TEXTS, "", "oops"])
surface_rows = rows(cells, st.sampled_from(["", "2026-03-01", "2026-03-02"]))
HEADERS = {
    Role.BATCH: "item_ref,previous_price,batch_price",
    Role.PROMOTIONS: "item_ref,scope,price",
    **dict.fromkeys((Role.SHELF, Role.POS, Role.DIGITAL), "item_ref,price,stamped_on"),
}
tables = st.fixed_dictionaries(
    dict.fromkeys(HEADERS, surface_rows)
    | {Role.BATCH: rows(cells, cells), Role.PROMOTIONS: rows(st.sampled_from(["digital", "all"]), cells)}
)


@settings(max_examples=30 * EFFORT)
@given(tables, st.randoms(use_true_random=True))
def test_row_order_never_matters(tables, chance):
    def answer(order):
        files = {
            role: (Source(role, "\n".join([HEADERS[role], *order(lines), ""]).encode()), Profile())
            for role, lines in tables.items()
        }
        report = reconcile_tables(files, Setting(date(2026, 3, 7)))
        return report.summary, {checked.code: (checked.facts, checked.verdict) for checked in report.items}

    assert answer(list) == answer(lambda lines: chance.sample(lines, len(lines)))
