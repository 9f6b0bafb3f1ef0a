"""Every route, with what each role gets from it."""

# Anonymous; a manager of store B only; then viewer, desk and manager of store A; and head office.
ROLES = ("anonymous", "outsider", "viewer", "desk", "manager", "head_office")
OK, SIGN_IN, NO_TOKEN, INVALID, DENIED, HIDDEN = "ok", "sign in", 401, 400, 403, 404

EVERYONE = (OK,) * 6
SIGNED_IN = (SIGN_IN, OK, OK, OK, OK, OK)
VIEWER = (SIGN_IN, HIDDEN, OK, OK, OK, OK)
DESK = (SIGN_IN, HIDDEN, DENIED, OK, OK, OK)
MANAGER = (SIGN_IN, HIDDEN, DENIED, DENIED, OK, OK)
HEAD_OFFICE = (SIGN_IN, DENIED, DENIED, DENIED, DENIED, OK)
HEAD_OFFICE_IN_STORE = (SIGN_IN, HIDDEN, DENIED, DENIED, DENIED, OK)
HEAD_OFFICE_ALONE_SEES = (SIGN_IN, HIDDEN, HIDDEN, HIDDEN, HIDDEN, OK)
FILTERED = (SIGN_IN, INVALID, OK, OK, OK, OK)
NOBODY = (SIGN_IN, *[DENIED] * 5)

ACT = {"kind": "retry", "note": "Asked.", "finding": "{finding}:1"}
DEED = {"kind": "retry", "note": "Asked."}
LOOK = {"code": "I0", "price": "2.00"}
ENTRY = {"code": "I0", "tag_price": "2.00", "till_price": "2.00"}
WHY = {"note": "A mistake."}
MISTAKES = ("uploads/{upload}", "batches/{batch}", "stores/A/walk/{look}")
PAGES = [
    ("/", None, SIGNED_IN),
    ("/sign-in/", None, EVERYONE),
    ("/reset/", None, EVERYONE),
    ("/reset/MQ/guess/", None, EVERYONE),
    ("/health/", None, EVERYONE),
    ("/ready/", None, (503,) * 6),
    ("/first-account/guess/", None, (HIDDEN,) * 6),
    ("/sign-in/code/", None, (SIGN_IN, *[OK] * 5)),
    ("/sign-in/openid/", None, (HIDDEN,) * 6),
    ("/sign-in/openid/return/", None, (HIDDEN,) * 6),
    ("/account/second-factor/", None, SIGNED_IN),
    ("/account/mail/", None, SIGNED_IN),
    ("/digest/", None, SIGNED_IN),
    ("/digest/?store=A", None, VIEWER),
    *[
        (f"/connections/{page}", None, HEAD_OFFICE)
        for page in ("", "add-webhook/", "add-chat/", "{webhook}/", "{webhook}/edit/", "people/", "tokens/")
    ],
    ("/connections/{webhook}/act/", {"test": ""}, HEAD_OFFICE),
    ("/feeds/digital/pull/", {}, HEAD_OFFICE),
    ("/account/", None, SIGNED_IN),
    ("/account/password/", None, SIGNED_IN),
    ("/account/tokens/{token}/revoke/", {}, (SIGN_IN, HIDDEN, HIDDEN, OK, HIDDEN, HIDDEN)),
    ("/estate/", None, SIGNED_IN),
    ("/estate/export.csv", None, SIGNED_IN),
    ("/estate/add-store/", None, HEAD_OFFICE),
    ("/stores/A/", None, VIEWER),
    ("/estate/stores-from-files/", None, HEAD_OFFICE),
    ("/stores/A/edit/", None, HEAD_OFFICE),
    ("/stores/A/item/?code=I0", None, VIEWER),
    ("/stores/B/item/?code=I0", None, (SIGN_IN, OK, HIDDEN, HIDDEN, HIDDEN, OK)),
    ("/stores/A/item/export.csv?code=I0", None, VIEWER),
    ("/stores/B/item/?code=I", None, (SIGN_IN, OK, HIDDEN, HIDDEN, HIDDEN, OK)),
    ("/batches/export.csv", None, SIGNED_IN),
    ("/uploads/export.csv", None, SIGNED_IN),
    ("/stores/A/coverage/", None, VIEWER),
    ("/stores/A/coverage/export.csv", None, VIEWER),
    ("/stores/A/walk/", None, VIEWER),
    *[(f"/stores/A/{page}", None, VIEWER) for page in ("audits/", "evidence/", "evidence.zip?code=I0")],
    ("/stores/B/evidence/", None, (SIGN_IN, OK, HIDDEN, HIDDEN, HIDDEN, OK)),
    ("/stores/A/audits/", {"size": "1"}, DESK),
    *[
        (path, None, VIEWER)
        for path in ("/audits/{audit}/", "/audits/{audit}/export.csv", "/findings/{finding}/refunds.csv")
    ],
    *[("/audits/{audit}/", data, DESK) for data in (ENTRY, {"absent": "I1"})],
    *[(path, None, SIGNED_IN) for path in ("/scorecard/", "/scorecard/export.csv", "/search/?item=I0")],
    ("/stores/A/walk/", LOOK, DESK),
    ("/stores/A/walk/export.csv", None, VIEWER),
    *[(f"/{mistake}/withdraw/", data, DESK) for mistake in MISTAKES for data in (None, WHY)],
    ("/batches/{shared_batch}/withdraw/?store=A", WHY, DESK),
    ("/uploads/{shared_upload}/withdraw/", WHY, HEAD_OFFICE_ALONE_SEES),
    ("/queue/?state=all&flat=1", None, SIGNED_IN),
    ("/queue/?store=A", None, FILTERED),
    ("/queue/?batch={batch}", None, FILTERED),
    ("/queue/export.csv", None, SIGNED_IN),
    ("/queue/export.xlsx?store=A", None, VIEWER),
    ("/queue/act/", ACT, DESK),
    ("/queue/act/", ACT | {"kind": "accept"}, MANAGER),
    ("/queue/act/", ACT | {"finding": "{chain_finding}:1"}, HEAD_OFFICE),
    ("/queue/act/?store=A", DEED | {"whole_filter": "on"}, DESK),
    ("/incidents/{incident}/", None, VIEWER),
    ("/findings/{finding}/", None, VIEWER),
    ("/findings/{chain_finding}/?store=A", None, SIGNED_IN),
    ("/batches/", None, SIGNED_IN),
    ("/batches/?store=A", None, FILTERED),
    ("/batches/{batch}/", None, VIEWER),
    ("/batches/{shared_batch}/", None, SIGNED_IN),
    ("/batches/{batch}/recheck/", {}, HEAD_OFFICE),
    ("/checks/{check}/", None, VIEWER),
    ("/checks/{check_of_b}/", None, (SIGN_IN, OK, HIDDEN, HIDDEN, HIDDEN, OK)),
    ("/checks/{check}/export.csv", None, VIEWER),
    ("/checks/{check}/problems.csv", None, VIEWER),
    ("/checks/{check}/recheck/", {}, HEAD_OFFICE_IN_STORE),
    ("/uploads/", None, SIGNED_IN),
    ("/uploads/new/", None, (SIGN_IN, OK, DENIED, OK, OK, OK)),
    ("/uploads/{upload}/", None, VIEWER),
    ("/uploads/{shared_upload}/", None, HEAD_OFFICE_ALONE_SEES),
    ("/uploads/{upload}/problems.csv", None, VIEWER),
    ("/uploads/{upload}/dismiss/", {"note": "Asked."}, DESK),
    ("/unread/", None, SIGNED_IN),
    ("/unread/?store=A", None, VIEWER),
    ("/unread/codes/", {"code": "{unknown_code}", "foreign": "", "note": "A depot."}, HEAD_OFFICE),
    ("/uploads/{read_upload}/reading/", None, VIEWER),
    ("/uploads/{read_upload}/reading/", {"reject": "1"}, DESK),
    ("/readers/", None, HEAD_OFFICE),
    ("/readers/calls.csv", None, HEAD_OFFICE),
    ("/readers/preview/", {"record": "FILE"}, HEAD_OFFICE),
    ("/readers/evaluations/", None, HEAD_OFFICE),
    ("/readers/evaluations/{run}/", None, HEAD_OFFICE),
    ("/files/{file}/", None, HEAD_OFFICE),
    ("/feeds/", None, HEAD_OFFICE),
    ("/add-feed/", None, HEAD_OFFICE),
    ("/feeds/digital/", None, HEAD_OFFICE),
    ("/feeds/digital/edit/", None, HEAD_OFFICE),
    ("/feeds/digital/sample/", {}, HEAD_OFFICE),
    ("/feeds/digital/map/{sample}/", None, HEAD_OFFICE),
    ("/feed-health/", None, SIGNED_IN),
    ("/feeds/digital/health/", None, SIGNED_IN),
    ("/feeds/shelf/health/", None, SIGNED_IN),
    ("/feeds/till-a/health/", None, VIEWER),
    ("/feeds/till-a/health/", {"note": "Real.", "up_to": "{suspect}"}, MANAGER),
    ("/feeds/digital/thresholds/", None, HEAD_OFFICE),
    ("/thresholds/", None, HEAD_OFFICE),
    ("/captures/{suspect}/", None, VIEWER),
    ("/captures/{suspect}/", {"note": "Real."}, MANAGER),
    ("/captures/{chain_capture}/", None, SIGNED_IN),
    ("/captures/{chain_capture}/", {"note": "Real."}, HEAD_OFFICE),
    ("/repairs/{repair}/", None, HEAD_OFFICE),
    ("/repairs/{repair}/", {"approve": "1"}, HEAD_OFFICE),
    ("/rises/", None, SIGNED_IN),
    ("/rises/?store=A", None, FILTERED),
    ("/rises/export.csv", None, SIGNED_IN),
    ("/rises/acknowledge/?store=A", {"rise": "{rise}"}, DESK),
    ("/rulebooks/", None, SIGNED_IN),
    ("/rulebooks/{published}/", None, SIGNED_IN),
    ("/rulebooks/{draft}/", None, HEAD_OFFICE_ALONE_SEES),
    ("/rulebooks/new/", None, HEAD_OFFICE),
    ("/rulebooks/{draft}/edit/", None, HEAD_OFFICE),
    ("/rulebooks/{draft}/publish/", {}, HEAD_OFFICE),
    ("/rulebooks/{draft}/discard/", {}, HEAD_OFFICE),
    ("/api/v1/docs/", None, SIGNED_IN),
    ("/sign-out/", {}, (SIGN_IN,) * 6),
]
API = [
    ("schema/", None, SIGNED_IN),
    ("nowhere/", None, (HIDDEN,) * 6),
    *[
        (f"{name}/", None, SIGNED_IN)
        for name in ("stores", "uploads", "batches", "checks", "findings", "incidents", "rulebooks", "trends")
    ],
    ("stores/A/", None, VIEWER),
    ("stores/export.csv/", None, SIGNED_IN),
    ("stores/A/walk/export.csv/", None, VIEWER),
    ("batches/export.csv/", None, SIGNED_IN),
    ("batches/{batch}/recheck/", {}, HEAD_OFFICE),
    ("stores/A/coverage/", None, VIEWER),
    ("stores/A/walk/", None, VIEWER),
    *[(path, None, VIEWER) for path in ("stores/A/evidence/", "audits/{audit}/", "audits/{audit}/export.csv/")],
    *[(path, None, SIGNED_IN) for path in ("audits/", "scorecards/", "scorecards/export.csv/")],
    ("findings/{finding}/refunds/", None, VIEWER),
    ("stores/A/audits/", {}, DESK),
    ("audits/{audit}/entries/", ENTRY, DESK),
    ("audits/{audit}/not-on-shelf/", {"code": "I1"}, DESK),
    ("stores/A/prices/?code=I0", None, VIEWER),
    ("stores/A/items/?q=I0", None, VIEWER),
    ("stores/A/observations/", LOOK, DESK),
    *[(f"{mistake}/withdraw/".replace("walk", "observations"), WHY, DESK) for mistake in MISTAKES],
    ("uploads/", {"store": "A", "pos": "FILE"}, (SIGN_IN, INVALID, DENIED, OK, OK, OK)),
    ("uploads/", {"catalogue": "FILE"}, HEAD_OFFICE),
    ("uploads/", {"feed": "digital", "file": "FILE"}, (SIGN_IN, INVALID, DENIED, INVALID, INVALID, OK)),
    ("uploads/{upload}/", None, VIEWER),
    ("uploads/{upload}/problems/", None, VIEWER),
    ("uploads/{upload}/dismiss/", {}, DESK),
    ("unread/", None, SIGNED_IN),
    ("unread/{unread}/", None, VIEWER),
    ("unknown-codes/", None, HEAD_OFFICE),
    ("unknown-codes/{unknown_code}/", None, HEAD_OFFICE),
    ("unknown-codes/{unknown_code}/decide/", {"foreign": "true", "note": "A depot."}, HEAD_OFFICE),
    ("uploads/{read_upload}/reading/", None, VIEWER),
    ("uploads/{read_upload}/confirm/", {}, DESK),
    ("uploads/{read_upload}/reject/", {}, DESK),
    ("model-calls/", None, HEAD_OFFICE),
    ("model-calls/{call}/", None, HEAD_OFFICE),
    ("evaluations/", None, HEAD_OFFICE),
    ("evaluations/{run}/", None, HEAD_OFFICE),
    ("feeds/", None, HEAD_OFFICE),
    ("feeds/digital/", None, HEAD_OFFICE),
    ("feeds/digital/ledger/", None, HEAD_OFFICE),
    ("feeds/digital/thresholds/", None, HEAD_OFFICE),
    ("feeds/", {"code": "new", "name": "New", "role": "batch"}, HEAD_OFFICE),
    ("feeds/digital/pull/", {}, (*HEAD_OFFICE[:5], 409)),
    ("stores/", {"code": "D", "currency": "EUR", "time_zone": "UTC", "surfaces": "pos", "active": "true"}, HEAD_OFFICE),
    *[(path, None, HEAD_OFFICE) for path in ("metrics/", "profiles/", "profiles/saved/", "people/desk-a/")],
    *[(path, None, HEAD_OFFICE) for path in ("people/", "tokens/", "tokens/{service_token}/")],
    ("profiles/", {"name": "new"}, HEAD_OFFICE),
    ("people/", {"username": "new"}, HEAD_OFFICE),
    ("people/file/load/", {"file": "FILE"}, (*HEAD_OFFICE[:5], INVALID)),
    ("tokens/", {"service": "new", "scope": "all"}, HEAD_OFFICE),
    *[
        (path, data, HEAD_OFFICE)
        for one, delivery in (("webhooks/{webhook}", "{delivery}"), ("chat-channels/{chat}", "{chat_delivery}"))
        for path, data in (
            (f"{one.partition('/')[0]}/", None),
            (f"{one}/", None),
            (f"{one}/deliveries/", None),
            (f"{one}/test/", {}),
            (f"{one}/deliveries/{delivery}/resend/", {}),
        )
    ],
    ("webhooks/{webhook}/secret/", {}, HEAD_OFFICE),
    ("thresholds/", None, HEAD_OFFICE),
    *[(f"{name}/", None, SIGNED_IN) for name in ("captures", "feed-alerts", "rises", "rises/export.csv")],
    ("captures/{suspect}/", None, VIEWER),
    ("captures/{suspect}/accept/", {"note": "Real."}, MANAGER),
    ("feed-alerts/{alert}/", None, VIEWER),
    ("repairs/", None, HEAD_OFFICE),
    ("repairs/{repair}/", None, HEAD_OFFICE),
    ("repairs/{repair}/approve/", {}, HEAD_OFFICE),
    ("repairs/{repair}/decline/", {}, HEAD_OFFICE),
    ("rises/{rise}/", None, VIEWER),
    ("rises/{rise}/acknowledge/", {}, DESK),
    ("rises/acknowledge/", {"ids": "{rise}"}, (SIGN_IN, INVALID, DENIED, OK, OK, OK)),
    ("batches/{batch}/", None, VIEWER),
    ("batches/{batch}/exceptions/", None, VIEWER),
    ("batches/{shared_batch}/exceptions/", None, SIGNED_IN),
    ("batches/{shared_batch}/exceptions/?store=A", None, VIEWER),
    ("checks/?store=A", None, FILTERED),
    *[(f"checks/{{check}}/{part}", None, VIEWER) for part in ("", "items/", "exceptions/", "export.csv/")],
    ("checks/{check}/recheck/", {}, (*HEAD_OFFICE_IN_STORE[:5], 409)),
    ("findings/?store=A", None, FILTERED),
    ("findings/export.csv/", None, SIGNED_IN),
    ("findings/{finding}/", None, VIEWER),
    ("findings/{chain_finding}/", None, SIGNED_IN),
    ("findings/{finding}/actions/", None, VIEWER),
    ("findings/{finding}/actions/", DEED, DESK),
    ("findings/{finding}/actions/", DEED | {"kind": "accept"}, MANAGER),
    ("findings/actions/", DEED | {"ids": "{finding}"}, (SIGN_IN, INVALID, DENIED, OK, OK, OK)),
    ("incidents/{incident}/", None, VIEWER),
    ("rulebooks/", {}, HEAD_OFFICE),
    ("rulebooks/{draft}/", None, HEAD_OFFICE_ALONE_SEES),
    ("rulebooks/{draft}/dry-run/", None, HEAD_OFFICE),
    ("rulebooks/{draft}/publish/", {}, HEAD_OFFICE),
]
# What a service's token of each scope is let through to, as patterns over a method and a route.
_READS = "GET (?!people|tokens|webhooks|chat-channels).*"
SCOPES = {
    "read": _READS,
    "act": f"{_READS}|POST (findings/.*actions|stores/A/observations.*|.*audits.*|rises/.*acknowledge)/",
    "upload": "GET uploads/({upload}/(problems/)?)?|POST feeds/digital/pull/|POST uploads/ digital",
    "all": ".*",
}
ANY_MANAGER = (SIGN_IN, OK, DENIED, DENIED, OK, OK)
A_MANAGER = (SIGN_IN, HIDDEN, DENIED, DENIED, OK, OK)
# By model: an object of store A's, who may list, who may see that object, and who may add.
ADMIN = {
    "batches/store": ("store", ANY_MANAGER, A_MANAGER, HEAD_OFFICE),
    "batches/batch": ("batch", ANY_MANAGER, A_MANAGER, NOBODY),
    "batches/upload": ("upload", ANY_MANAGER, A_MANAGER, NOBODY),
    "batches/check": ("check", ANY_MANAGER, A_MANAGER, NOBODY),
    "batches/finding": ("finding", ANY_MANAGER, A_MANAGER, NOBODY),
    "accounts/user": ("person", ANY_MANAGER, A_MANAGER, ANY_MANAGER),
    "batches/membership": ("role", ANY_MANAGER, A_MANAGER, ANY_MANAGER),
    "accounts/apitoken": ("digest", HEAD_OFFICE, HEAD_OFFICE, NOBODY),
    "batches/feed": ("feed", HEAD_OFFICE, HEAD_OFFICE, HEAD_OFFICE),
    "batches/savedprofile": ("profile", HEAD_OFFICE, HEAD_OFFICE, HEAD_OFFICE),
    "batches/product": ("product", HEAD_OFFICE, HEAD_OFFICE, NOBODY),
    "rulebooks/rulebookversion": ("draft", HEAD_OFFICE, HEAD_OFFICE, HEAD_OFFICE),
}
TABLE = {
    "pages": PAGES,
    "api": [
        (f"/api/v1/{path}", data, (NO_TOKEN if who[0] == SIGN_IN else who[0], *who[1:])) for path, data, who in API
    ],
    "admin": [
        ("/admin/", None, ANY_MANAGER),
        ("/admin/batches/finding/?store=A", None, ANY_MANAGER),
        ("/admin/batches/check/?store=A", None, ANY_MANAGER),
        ("/admin/accounts/user/{person}/password/", None, A_MANAGER),
        *[
            (f"/admin/{model}/{page}", None, who)
            for model, (name, lists, sees, adds) in ADMIN.items()
            for page, who in (
                ("", lists),
                ("add/", adds),
                (f"{{{name}}}/change/", sees),
                (f"{{{name}}}/history/", sees),
            )
        ],
    ],
}
