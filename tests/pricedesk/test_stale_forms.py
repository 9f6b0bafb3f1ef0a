"""A form that is old, or is sent twice, undoes and doubles nothing."""

from batches.models import Action
from rulebooks.forms import RulebookForm
from rulebooks.models import RulebookVersion
from tests.pricedesk.forms import Page

WHY = "Only fifteen cents"


def test_a_review_from_before_another_publication_is_refused(world, as_user, api):
    client = as_user(world.head_office)
    drafts = [RulebookForm(RulebookForm().initial | {"hours_to_fix": hours}).save() for hours in (4, 8)]
    first, second = (Page(client, f"/rulebooks/{draft.pk}/").form for draft in drafts)
    replaced = RulebookVersion.objects.current()
    first.send()
    assert "published already" in first.send().text
    assert "version 2 was published after you reviewed" in second.send().text
    answer = api(world.head_office).post(f"/api/v1/rulebooks/{drafts[1].pk}/publish/", {"replaces": replaced.pk})
    assert (answer.status_code, RulebookVersion.objects.current()) == (409, drafts[0])
    Page(client, second.page).form.send()
    assert RulebookVersion.objects.current() == drafts[1]


EDITS = {
    "/stores/A/edit/": ("closed_on", "Sun"),
    "/admin/batches/store/{store}/change/": ("name", "Ash"),
    "/feeds/pos/edit/": ("name", "Tills"),
    "/thresholds/": ("watchers-tags_on_till_pct", "70"),
    "/feeds/pos/thresholds/": ("watchers-tags_on_till_pct", "60"),
    "/rulebooks/{draft}/edit/": ("hours_to_fix", "4"),
    "/readers/": ("daily_calls", "7"),
    "/admin/accounts/user/{person}/change/": ("name", "Dana"),
}


def test_an_older_form_does_not_undo_a_newer_edit_in_silence(world, as_user):
    world.feed("pos")
    client, draft = as_user(world.head_office), RulebookForm(RulebookForm().initial).save()
    ids = {"store": world.stores["A"].pk, "draft": draft.pk, "person": world.person().pk}
    for path, (name, value) in EDITS.items():
        page = path.format(**ids)
        newer, older = Page(client, page).form, Page(client, page).form
        for _ in range(2):
            assert "Someone changed" not in newer.send(**{name: value}).text, path
        assert f": {value}" in older.send().text.partition("Someone changed this after you opened it")[2][:200], path
        assert Page(client, page).form.values[name][0].removesuffix(".0") == value, path


def test_a_form_that_is_sent_twice_stores_one_thing(shop, as_user):
    client = as_user(shop.head_office)
    for path, typed, stored in (
        (f"/findings/{shop.finding().pk}/", {"kind": "comment", "note": WHY}, Action.objects.filter(note=WHY)),
        ("/account/", {"name": "Nightly"}, shop.head_office.auth_token_set.all()),
        ("/rulebooks/new/", {"hours_to_fix": 4}, RulebookVersion.objects.filter(published_at=None)),
    ):
        form = Page(client, path).form
        assert [form.send(**typed).status_code for _ in range(2)] == [200, 200]
        assert stored.count() == 1, path
    for path in ("/account/", f"/rulebooks/{RulebookVersion.objects.get(published_at=None).pk}/"):
        removal = Page(client, path).forms[1]
        assert [removal.send().status_code for _ in range(2)] == [200, 200], path
