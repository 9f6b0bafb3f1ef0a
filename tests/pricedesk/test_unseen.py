"""Nobody acts on, or undoes, what their page did not show."""

import pytest

from batches.models import Access, Incident, Rise
from tests.pricedesk.forms import Page
from tests.world import batch, day, prices

ADMIN = "/admin/batches/finding/"
WHY = "Only fifteen cents"


def states(world):
    return [world.finding(code).state for code in "XY"]


@pytest.mark.parametrize(
    "change",
    [
        lambda shop: shop.show(pos="X=4.45 Y=1.45"),
        lambda shop: shop.send(promotions="item_ref,scope,price\nX,all,0.50\n"),
    ],
    ids=["price", "promotion"],
)
def test_a_changed_fault_refuses_the_older_page_and_keeps_the_reason(shop, as_user, change):
    form = Page(as_user(shop.manager), f"/findings/{shop.finding().pk}/").form
    change(shop)
    for kind in ("accept", "resolve"):
        answer = form.send(kind=kind, note=WHY).text
        assert (shop.finding().state, "came first: Fault changed" in answer) == ("open", True)
        assert f">{WHY}</textarea>" in answer
    assert WHY not in form.client.get(form.page).text


def test_a_fault_that_now_looks_right_refuses_the_older_page(world, as_user):
    world.send(batch=batch("X=1>2"))
    world.show(everywhere="X=2", shelf="X=1", confirmed=False)
    form = Page(as_user(world.head_office), f"/findings/{world.finding().pk}/").form
    world.at(0, "06:00").show(shelf="X=2", confirmed=False)
    assert "came first: Newer data, no proof" in form.send(kind="accept", note=WHY).text


def test_a_comment_does_not_keep_a_row_out_of_an_action_on_all(shop, as_user):
    form = Page(as_user(shop.manager), "/stores/A/").form
    shop.at(0, "06:05").act("comment")
    assert "Nothing was recorded" not in form.send(kind="resolve", note=WHY, whole_filter="on").text
    assert states(shop) == ["resolved", "resolved"]


def test_the_second_person_on_a_filtered_list_is_told_who_came_first(shop, as_user):
    first, second = (Page(as_user(user), "/stores/A/?state=open").form for user in (shop.person(), shop.manager))
    first.send(kind="retry", note="Asked.", whole_filter="on")
    answer = second.send(kind="resolve", note=WHY, whole_filter="on").text
    assert "Nothing was recorded on 2 findings (X, Y), because this came first: Retry requested by desk-a" in answer
    assert states(shop) == ["retry_requested", "retry_requested"]


def test_a_bulk_action_in_the_api_takes_versions(shop, api):
    x, y = shop.finding("X"), shop.finding("Y")
    shop.show(pos="X=4.45 Y=1.45")
    deed = {"kind": "accept", "note": WHY, "ids": [x.pk, y.pk], "versions": {x.pk: x.version, y.pk: y.version}}
    receipt = api(shop.manager).post("/api/v1/findings/actions/", deed, "application/json").json()
    assert (receipt["done"], receipt["conflicts"]) == ([y.pk], {str(x.pk): "Fault changed by a check"})


def in_the_admin(client, query=""):
    form = Page(client, ADMIN + query).form
    return lambda action, finding, **more: form.send(
        action=action, note=WHY, index=0, _selected_action=finding.pk, **more
    )


def test_the_admin_acts_on_the_version_that_it_showed(shop, as_user):
    client = as_user(shop.manager)
    stale = in_the_admin(client)
    shop.act("resolve")
    shop.at(0, "06:30").show(pos="X=1.45 Y=1.45")
    answer = stale("resolve", shop.finding()).text
    assert ("came first: Reopened by a check" in answer, f'value="{WHY}"' in answer) == (True, True)
    stale("retry", shop.finding("Y"), select_across=1)
    assert states(shop) == ["open", "retry_requested"]

    fresh = in_the_admin(client)
    fresh("resolve", shop.finding("Y"))
    shop.at(0, "06:45").show(pos="X=1.30 Y=1.45")
    assert "resolve" in shop.history("Y")
    assert "came first: Verified by a check" in fresh("resolve", shop.finding()).text


@pytest.mark.parametrize("way", ["page", "admin", "api"])
def test_an_acceptance_is_withdrawn_with_a_reason(shop, as_user, api, way):
    before = shop.finding()
    for code in "XY":
        shop.act("accept", code)
    assert shop.at(0, "06:30").status().readiness == "ready"
    if way == "page":
        form = Page(as_user(shop.manager), f"/findings/{before.pk}/").form
        assert {"kind": "unaccept"} in form.buttons
        assert "Say why" in form.send(kind="unaccept").text
        form.send(kind="unaccept", note=WHY)
    elif way == "admin":
        in_the_admin(as_user(shop.manager), "?state=accepted")("unaccept", before)
    else:
        path, deed = f"/api/v1/findings/{before.pk}/actions/", {"kind": "unaccept", "note": WHY}
        answers = [api(user).post(path, deed).status_code for user in (shop.person(), shop.manager, shop.manager)]
        assert answers == [403, 201, 409]
    after, last = shop.finding(), shop.finding().actions.last()
    assert (after.pk, after.state, after.opened_at, after.due_at) == (
        before.pk,
        "open",
        before.opened_at,
        before.due_at,
    )
    assert (str(last), last.actor, last.text) == ("Acceptance withdrawn", shop.manager, WHY)
    assert shop.status().readiness == "not_ready"
    shop.at(0, "06:45").show(pos="X=1.30 Y=1.45")
    assert shop.finding().state == "verified"


def test_a_rise_that_changed_after_the_page_was_drawn_is_not_acknowledged(world, as_user):
    world.send(history="sku,date,price\n" + "".join(f"H,{day(7 * n - 70)},{7 if n > 6 else 6}\n" for n in range(9)))
    client = as_user(world.person())
    form = Page(client, "/rises/").form
    Rise.objects.update(price=9_000_000)
    for choice in (form.unticked, form.buttons[-1]):
        answer = form.send(**choice, note=WHY).text
        assert (Rise.objects.get().acknowledged_at, f'value="{WHY}"' in answer) == (None, True)
    fresh = Page(client, "/rises/").form
    assert "Acknowledged 1 rise" in fresh.send(**fresh.buttons[-1]).text


def test_the_same_comment_later_is_a_new_one(shop):
    for hour in ("06:00", "06:01", "06:30"):
        shop.at(0, hour).act("comment")
    assert shop.history() == ["opened", "comment", "comment"]


def test_a_stores_desk_is_offered_no_action_on_a_chain_wide_incident(world, as_user):
    items = " ".join(f"I{n}=2" for n in range(5))
    world.send(batch=batch(items.replace("=", "=1>")))
    world.send_on(world.feed("digital", chain_wide=True), prices(items.replace("=2", "=1")))
    world.show(shelf=items, pos=items)
    path = f"/incidents/{Incident.objects.get().pk}/"
    assert "Resolve all 5" in as_user(world.head_office).get(path).text
    assert "data-act" not in as_user(world.person(Access.MANAGER)).get(path).text
