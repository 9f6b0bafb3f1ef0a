"""Every URL against every role. A new route fails here until it has a row."""

import re
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.contrib import admin
from django.core import signing
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve

from batches.audits.drawing import start_audit
from batches.findings import actions
from batches.models import (
    Access,
    Action,
    Channel,
    Feed,
    Finding,
    Incident,
    Item,
    Observation,
    Promotion,
    Result,
    Rise,
    SavedProfile,
    Store,
    SurfaceState,
    UnknownCode,
    Unread,
)
from batches.models.fields import MoneyField
from batches.readers.records.record import Reader
from batches.worker import runner
from evaluation.corpus.generator import long_record
from evaluation.corpus.labelling import case_of
from evaluation.models import Contestant
from evaluation.runs import Corpus, evaluate
from pricedesk.accounts.models import ApiToken, User
from pricedesk.accounts.tokens import new_service_token
from rulebooks.forms import RulebookForm
from rulebooks.models import RulebookVersion
from rulebooks.money import Currency
from tests.batches.readers.freetext.server import item, reply

# Anonymous; a manager of store B only; then viewer, desk and manager of store A; and head office.
from tests.pricedesk.routes import ADMIN, API, HIDDEN, OK, ROLES, SCOPES, SIGN_IN, TABLE
from tests.snapshots import built_once
from tests.world import batch, day, prices

# Store A's name, one of its batches, one of its people, and prices that only its files hold.
SECRETS_OF_A = re.compile(r"Alder|ONLY-A|desk-a|7\.77|6\.66|77x7")


@pytest.fixture
@built_once
def estate(world, llm):
    llm.script = [reply(item("I0", "7.77", "2.00"))]
    read_upload = world.send(record="I0 goes from 7.77 to 2.00.", options={"reader": Reader.LLM})
    run = evaluate(Contestant.FLOOR, Corpus("one", [case_of(long_record(3))], Currency()), {})
    run.save()
    till, range_of_a = world.feed("pos", "A", code="till-a"), prices(" ".join(f"T{n}=7.{n}" for n in range(30)))
    world.at(-3, "05:00").send_on(till, range_of_a)
    world.at(-2, "05:00").send_on(till, range_of_a.replace("item_ref,price", "a,b"))
    suspect = world.at(-1, "05:00").send_on(till, range_of_a.replace(",7.", ",777.")).files.get().captures.get()
    world.at(0, "05:00").send(
        history="sku,date,price\n" + "".join(f"H,{day(7 * n - 70)},{'7.77' if n > 6 else 6}\n" for n in range(9))
    )
    web = world.feed("digital", chain_wide=True)
    shared_upload = world.send("AB", batch=batch("W=1>2", "SHARED"))
    upload = world.send(
        batch=batch(" ".join(f"I{n}=7.77>2" for n in range(5)), "ONLY-A"),
        promotions="store,item_ref,scope,price\nA,I4,digital,2\n900,I4,digital,2\n",
    )
    items = " ".join(f"I{n}=2" for n in range(5))
    world.send_on(web, prices(f"W=1 {items}"))
    world.show("A", shelf=f"W=6.66 {items}", pos=f"W=2 {items.replace('=2', '=7.77')}")
    world.send_on(world.feed("shelf", partial=True), "store,sku,price\nA,other,77x7\nB,W,2\n")
    world.show("B", pos="W=2")
    users = [None, world.person(Access.MANAGER, "B"), *(world.person(access) for access in Access), world.head_office]
    file, finding = upload.files.first(), world.finding("I0")
    token, _ = ApiToken.objects.create(user=users[3], name="test")
    webhook, chat = (Channel.objects.create(kind=kind, name="Alder") for kind in ("webhook", "chat"))
    ids = {
        "audit": start_audit(world.head_office, world.stores["A"]).pk,
        "webhook": webhook.pk,
        "chat": chat.pk,
        "delivery": webhook.deliveries.create().pk,
        "chat_delivery": chat.deliveries.create().pk,
        "service_token": new_service_token("bi", "first", timedelta(1), "read", None)[0].token_key,
        "store": world.stores["A"].pk,
        "batch": world.check(reference="ONLY-A").batch_id,
        "shared_batch": world.check(reference="SHARED").batch_id,
        "check": world.check(reference="ONLY-A").pk,
        "check_of_b": world.check("B", "SHARED").pk,
        "finding": finding.pk,
        "product": finding.product_id,
        "chain_finding": Finding.objects.get(store=None, product__code="W").pk,
        "incident": Incident.objects.get().pk,
        "upload": upload.pk,
        "look": Observation.objects.create(
            store=world.stores["A"], product=finding.product, price=2_000_000, printed="2", seen_by=users[3]
        ).pk,
        "read_upload": read_upload.pk,
        "call": read_upload.llm_calls.get().pk,
        "run": run.pk,
        "suspect": suspect.pk,
        "chain_capture": web.captures.get().pk,
        "alert": till.alerts.first().pk,
        "repair": till.repairs.get().pk,
        "rise": Rise.objects.get().pk,
        "shared_upload": shared_upload.pk,
        "file": file.pk,
        "sample": signing.dumps([file.name, file.sha256], salt="mapping sample"),
        "unread": Unread.objects.get(kind="stray_rows").pk,
        "unknown_code": UnknownCode.objects.get().pk,
        "feed": web.pk,
        "profile": SavedProfile.objects.create(name="saved").pk,
        "published": RulebookVersion.objects.current().pk,
        "draft": RulebookForm(RulebookForm().initial).save().pk,
        "person": users[3].pk,
        "token": token.token_key,
        "digest": token.pk,
        "role": users[3].memberships.get().pk,
    }
    return SimpleNamespace(world=world, users=dict(zip(ROLES, users, strict=True)), ids=ids)


def request(client, estate, path, data):
    path = path.format(**estate.ids)
    if data is None:
        return client.get(path, follow=True)
    upload = SimpleUploadedFile("file.csv", prices("I0=2").encode())
    return client.post(
        path, {k: upload if v == "FILE" else v.format(**estate.ids) for k, v in data.items()}, follow=True
    )


def outcome(response):
    last = response.redirect_chain[-1][0] if response.redirect_chain else ""
    if last.startswith("/sign-in/"):
        return SIGN_IN
    # The admin answers an object that is not there with its index and a message.
    if last == "/admin/" and b"exist" in response.content:
        return HIDDEN
    return OK if response.status_code < 300 else response.status_code


def client_of(user):
    client = Client()
    if user:
        client.force_login(user)
    return client


@pytest.mark.parametrize("part", TABLE)
@pytest.mark.parametrize("role", ROLES)
def test_every_url_against_every_role(estate, role, part):
    client, got, expected = client_of(estate.users[role]), {}, {}
    for path, data, who in TABLE[part]:
        key = f"{path} {data}"
        with transaction.atomic():
            response = request(client, estate, path, data)
            body = response.getvalue().decode(errors="replace")
            transaction.set_rollback(True)
        got[key], expected[key] = outcome(response), who[ROLES.index(role)]
        if role in ("anonymous", "outsider"):
            assert not SECRETS_OF_A.findall(body), key
    assert got == expected


@pytest.mark.parametrize("scope", SCOPES)
def test_every_route_against_every_scope_of_token(estate, scope):
    feed = Feed.objects.get(code="digital") if scope == "upload" else None
    client = Client(headers={"Authorization": f"Bearer {new_service_token('bi', scope, timedelta(1), scope, feed)[1]}"})
    got, expected = {}, {}
    for path, data, _ in API:
        key = f"{'GET' if data is None else 'POST'} {path} {(data or {}).get('feed', '')}".strip()
        with transaction.atomic():
            got[key] = b"This token may only" not in request(client, estate, f"/api/v1/{path}", data).getvalue()
            transaction.set_rollback(True)
        expected[key] = bool(re.fullmatch(SCOPES[scope], key)) or path == "nowhere/"
    assert got == expected
    assert outcome(client.get("/estate/", follow=True)) == SIGN_IN


def test_the_table_has_every_route(estate):
    def names(patterns, prefix=""):
        for each in patterns:
            if not isinstance(each, URLResolver):
                yield prefix + each.name
            elif each.namespace != "admin":
                yield from names(each.url_patterns, f"{each.namespace}:" if each.namespace else prefix)

    paths = [path.format(**estate.ids).partition("?")[0] for path, _, _ in TABLE["pages"] + TABLE["api"]]
    paths = [path for path in paths if path not in ("/health/", "/ready/")]  # A middleware answers these.
    assert {resolve(path).view_name for path in paths} == set(names(get_resolver().url_patterns))
    assert {model._meta.label_lower.replace(".", "/") for model in admin.site._registry} == set(ADMIN)


def test_no_page_admin_form_or_route_can_edit_a_price(estate):
    def every_price():
        return [
            list(model.objects.order_by("pk").values_list("code" if model is SurfaceState else "pk", *names))
            for model in (Item, Result, Promotion, SurfaceState)
            if (names := [field.name for field in model._meta.fields if isinstance(field, MoneyField)])
        ]

    before, client = every_price(), client_of(estate.world.head_office)
    edits = dict.fromkeys(("price", "previous_price", "batch_price", "shelf_price", "pos_price", "digital_price"), "9")
    for path, data, _ in [row for rows in TABLE.values() for row in rows if row[0] not in ("/sign-out/", "/ready/")]:
        # Files and observations are new evidence, which adds results and edits none.
        assert request(client, estate, path, edits | (data or {})).status_code < 500, path
        for method in ("put", "patch", "delete"):
            response = getattr(client, method)(path.format(**estate.ids), edits, content_type="application/json")
            assert response.status_code < 500, path
    assert every_price() == before
    runner.run_pending()
    assert all(set(old) <= set(new) for old, new in zip(before, every_price(), strict=True))
    assert Action.objects.filter(kind="retry").exists()


def test_counts_cover_the_viewers_stores_alone(estate):
    client = client_of(estate.users["outsider"])
    [summary] = client.get("/api/v1/batches/").json()["results"]
    [finding] = client.get("/api/v1/findings/").json()["results"]
    assert (summary["states"], finding["stores"], finding["shelf_price"]) == ({"done": 1}, ["B"], "2.00")
    assert client.get("/api/v1/trends/").json()["exceptions_by_day"][-1]["items_checked"] == 1


def test_a_bulk_action_stays_inside_the_actors_stores(estate):
    estate.world.at(0, "05:30").show("B", pos="W=1")
    receipt = actions.act(estate.users["outsider"], Finding.objects.all(), Action.Kind.RESOLVE, "All of them.")
    assert (receipt.done, receipt.forbidden) == ([estate.world.finding("W", "B").pk], [estate.ids["chain_finding"]])


def test_a_manager_cannot_widen_anyones_reach(estate):
    client, stores = client_of(estate.users["manager"]), estate.world.stores
    person = {
        "username": "new",
        "usable_password": "true",
        "password1": "k3 long phrase",
        "password2": "k3 long phrase",
    }
    person |= {"is_head_office": "on", "is_active": "on", "memberships-TOTAL_FORMS": 1, "memberships-INITIAL_FORMS": 0}
    for store, made in (("B", False), ("A", True)):
        client.post(
            "/admin/accounts/user/add/", person | {"memberships-0-store": stores[store].pk, "memberships-0-role": 2}
        )
        assert User.objects.filter(username="new").exists() == made
    new = User.objects.get(username="new")
    assert (new.is_head_office, list(Store.objects.for_user(new))) == (False, [stores["A"]])

    new.memberships.create(store=stores["B"], role=Access.MANAGER)
    assert client.get(f"/admin/accounts/user/{new.pk}/password/").status_code == 403
    assert b"Birch" not in client.get(f"/admin/accounts/user/{new.pk}/change/").content
    assert client.get("/admin/accounts/user/?memberships__store__code=B").status_code == 400
