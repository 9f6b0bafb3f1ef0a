"""Both providers, against a real socket."""

import gzip
import json
import logging
import ssl
import subprocess
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import repeat

import pytest

from batches.intake.llm import client, transport
from batches.intake.llm.config import NotConfigured, configured
from batches.intake.llm.providers import request_for
from batches.readers.source import Refusal
from tests.batches.readers.freetext.helpers import EXAMPLE, altered, planned
from tests.batches.readers.freetext.server import KEY, Raw, completion, message, reply
from tests.servers import free_port
from tests.world import RECORD

GOOD = reply(*EXAMPLE)


@pytest.fixture(autouse=True)
def quick_backoff(monkeypatch):
    monkeypatch.setattr(client, "BACKOFF", lambda state: 0.01)
    monkeypatch.setattr(client, "_refused", {})


def ask(llm, *script, **settings):
    llm.script = list(script)
    config = configured(llm.environment | {f"PRICEDESK_MODEL_{k}": str(v) for k, v in settings.items()})
    return client.read_piece(config, planned(RECORD), 0)


def refusal(llm, *script, **settings):
    with pytest.raises(Refusal) as caught:
        ask(llm, *script, **settings)
    assert KEY not in str(caught.value)
    assert llm.address not in str(caught.value)
    assert caught.value.__suppress_context__
    return str(caught.value)


def test_an_openai_compatible_request(llm):
    assert len(ask(llm, GOOD).items) == 6
    [request] = llm.requests
    body, wanted = request["body"], request["body"]["response_format"]["json_schema"]
    assert (request["path"], request["headers"]["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert (body["model"], body["max_tokens"], wanted["strict"]) == ("test-model", 8192, True)
    assert (body["temperature"], wanted["schema"]["properties"]["items"]["maxItems"]) == (0, 6)
    assert wanted["schema"]["$defs"]["CopiedItem"]["properties"]["promotions"]["maxItems"] == 1
    # A small model copies an example's promotion onto every item.
    assert '"promotions": []' in body["messages"][0]["content"]
    # Strict mode wants every property required, and no others allowed.
    for shape in (wanted["schema"], *wanted["schema"]["$defs"].values()):
        assert (shape["required"], shape["additionalProperties"]) == (list(shape["properties"]), False)


def test_an_anthropic_request(llm):
    assert len(ask(llm, GOOD, PROVIDER="anthropic", BASE_URL=f"http://{llm.address}").items) == 6
    [request] = llm.requests
    headers, body = request["headers"], request["body"]
    assert (request["path"], headers["x-api-key"], headers["anthropic-version"]) == ("/v1/messages", KEY, "2023-06-01")
    assert (body["max_tokens"], body["output_config"]["format"]["type"]) == (8192, "json_schema")
    assert [each["role"] for each in body["messages"]] == ["user"]
    assert (body["temperature"], "maxItems" in json.dumps(body)) == (0, False)


def options_sent(llm):
    return [[name for name in ("temperature", "maxItems") if name in json.dumps(each["body"])] for each in llm.requests]


def test_an_option_that_the_model_refuses_is_left_out_from_then_on(llm):
    cold, unbounded = Raw(400, b'{"error": {"param": "temperature"}}'), Raw(422, b"'maxItems' is not permitted")
    assert ask(llm, cold, unbounded, GOOD).items == ask(llm, GOOD).items
    assert options_sent(llm) == [["temperature", "maxItems"], ["maxItems"], [], []]


def test_an_error_that_only_echoes_the_request_costs_no_option(llm):
    echo = Raw(400, b'Too long: {"temperature": 0, "maxItems": 6}')
    assert "HTTP 400. Check" in refusal(llm, echo, echo)
    assert ask(llm, GOOD).items
    assert options_sent(llm) == [["temperature", "maxItems"], [], ["temperature", "maxItems"]]


@pytest.mark.parametrize(
    ("provider", "base", "url"),
    [
        ("openai-compatible", "http://h:1", "http://h:1/v1/chat/completions"),
        ("openai-compatible", "http://h/api/v3/", "http://h/api/v3/chat/completions"),
        ("openai-compatible", "http://h/v1/chat/completions?v=2", "http://h/v1/chat/completions?v=2"),
        ("anthropic", "http://h/v1/", "http://h/v1/messages"),
        ("anthropic", "http://h/proxy", "http://h/proxy/v1/messages"),
    ],
)
def test_a_base_url_as_people_give_it(provider, base, url):
    settings = {"PROVIDER": provider, "BASE_URL": base, "NAME": "m", "API_KEY": "k"}
    assert (
        request_for(configured({f"PRICEDESK_MODEL_{k}": v for k, v in settings.items()}), planned(RECORD).pieces[0]).url
        == url
    )


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({}, "is off"),
        ({"PROVIDER": "other"}, "PROVIDER must be"),
        ({"PROVIDER": "anthropic", "NAME": "m", "BASE_URL": "http://h"}, "has no key"),
        ({"PROVIDER": "openai-compatible", "NAME": "m"}, "has no key"),
        ({"PROVIDER": "openai-compatible", "API_KEY": "k"}, "has no model"),
        ({"PROVIDER": "anthropic", "NAME": "m", "API_KEY": "a\nb"}, "API_KEY has characters"),
        ({"PROVIDER": "openai-compatible", "NAME": "m", "BASE_URL": "h:1"}, "BASE_URL must be"),
        ({"PROVIDER": "anthropic", "NAME": "m", "API_KEY": "k", "MAX_TOKENS": "many"}, "whole number"),
    ],
)
def test_a_bad_setting_gets_one_sentence(settings, named):
    with pytest.raises(NotConfigured, match=named) as caught:
        configured({f"PRICEDESK_MODEL_{k}": v for k, v in settings.items()})
    assert ". " not in str(caught.value)


@pytest.mark.parametrize("fault", [Raw(408), Raw(429), Raw(500), Raw(529), None])
def test_a_passing_fault_is_tried_again_but_not_for_ever(llm, fault):
    assert ask(llm, fault, fault, GOOD).items
    assert "Try again later" in refusal(llm, *[fault] * 9)
    assert len(llm.requests) == 3 + client.ATTEMPTS


@pytest.mark.parametrize(
    "fault",
    [Raw(400), Raw(401, body=KEY.encode()), Raw(404), Raw(307, location="/x"), Raw(429, b'"insufficient_quota"')],
)
def test_a_lasting_fault_is_not(llm, fault):
    assert f"HTTP {fault.status}. Check" in refusal(llm, fault, GOOD)
    assert len(llm.requests) == 1


def test_retry_after_is_honoured(llm):
    started = time.monotonic()
    assert ask(llm, Raw(429, retry_after="0.6"), GOOD).items
    assert time.monotonic() - started >= 0.6


@pytest.mark.parametrize(
    "wait", ["3600", format_datetime(datetime.now(UTC) + timedelta(days=1), usegmt=True)], ids=["s", "date"]
)
def test_a_wait_past_the_deadline_fails_at_once(llm, wait):
    assert "HTTP 503" in refusal(llm, Raw(503, retry_after=wait), GOOD)
    assert len(llm.requests) == 1


def test_a_reply_that_drips_meets_the_deadline(llm):
    drip = Raw(body=(time.sleep(0.05) or b" " for _ in range(400)))
    started = time.monotonic()
    assert "did not answer in time" in refusal(llm, drip, DEADLINE_SECONDS=1)
    assert time.monotonic() - started < 10


def test_a_reply_is_capped_and_never_inflated(llm):
    assert "over the limit" in refusal(llm, Raw(body=repeat(b" " * 65536)))
    assert "not in the format" in refusal(llm, Raw(body=gzip.compress(b" " * 10**7), content_encoding="gzip"))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (completion(json.dumps(GOOD), "length"), "was cut short"),
        (completion(json.dumps(GOOD), "content_filter"), "is a refusal"),
        (completion(json.dumps(GOOD), None), "was not finished"),
        (completion(""), "is empty"),
        (completion(None), "is empty"),
        (completion("All items are aligned."), "is not JSON"),
        (completion(json.dumps(GOOD)[:-9]), "is not JSON"),
        (reply(), "lists no items"),
        (reply(*altered("A-300", batch_price=6.2)), "does not fit the schema at batch_price"),
        (reply(*altered("A-300", divergence="aligned")), "does not fit the schema"),
        (Raw(body=b"<html>"), "is not in the format"),
        (Raw(body=b'{"choices": []}'), "is not in the format"),
    ],
)
def test_a_cut_empty_or_malformed_reply_fails(llm, answer, cause):
    assert f"The model's reply {cause}" in refusal(llm, answer)


@pytest.mark.parametrize("stop", ["max_tokens", "model_context_window_exceeded", "refusal", "pause_turn", "new_reason"])
def test_anthropic_must_end_its_turn(llm, stop):
    assert "The model's reply" in refusal(llm, message(json.dumps(GOOD), stop), PROVIDER="anthropic")


def test_a_fenced_reply_is_read(llm):
    assert ask(llm, completion(f"```json\n{json.dumps(GOOD)}\n```")).items


def test_neither_the_key_nor_the_address_reaches_a_log_or_a_reading(llm, caplog):
    caplog.set_level(logging.DEBUG)
    answer = ask(llm, Raw(500), reply(*EXAMPLE, batch_ref=f"{KEY} {llm.address}"))
    everything = caplog.text + answer.model_dump_json() + repr(configured())
    assert (KEY in everything, llm.address in everything) == (False, False)


@pytest.mark.parametrize(
    ("address", "header"),
    [("https://api.openai.com/v1", "authorization"), ("https://x.openai.azure.com/openai/v1", "api-key")],
)
def test_openai_and_azure_are_asked_to_store_nothing(llm, address, header):
    request = request_for(
        configured(llm.environment | {"PRICEDESK_MODEL_BASE_URL": address}), planned(RECORD).pieces[0]
    )
    assert (request.body["store"], request.body["max_completion_tokens"], list(request.headers)) == (
        False,
        8192,
        [header],
    )
    assert "max_tokens" not in request.body


def test_a_gateway_that_refuses_max_tokens_is_given_the_newer_name(llm):
    ask(llm, Raw(400, b"Unsupported parameter: max_tokens"), GOOD)
    assert llm.requests[1]["body"]["max_completion_tokens"] == 8192


@pytest.mark.parametrize(
    "answer", [Raw(429, b"enforced_spend_limit_reached"), Raw(400, b"You have reached your specified API usage limits")]
)
def test_a_spend_limit_is_not_waited_out(llm, answer):
    said = refusal(llm, answer)
    assert ("spend limit" in said, "later" in said, len(llm.requests)) == (True, False, 1)


def test_a_conflict_is_tried_again_after_the_milliseconds_asked_for(llm):
    started = time.monotonic()
    assert ask(llm, Raw(409, retry_after="30", retry_after_ms="200"), GOOD).items
    assert 0.2 <= time.monotonic() - started < 10


def test_a_scope_in_any_case(llm):
    [item] = ask(llm, reply(EXAMPLE[0] | {"promotions": [{"scope": "In_Store", "price": "1"}]})).items
    assert item.promotions[0].scope == "in_store"


def test_a_socks_proxy_that_is_away_is_a_plain_failure(llm, monkeypatch):
    monkeypatch.setattr(transport, "getproxies", lambda: {"all": f"socks5://127.0.0.1:{free_port()}"})
    assert "could not be reached" in refusal(llm, BASE_URL="http://model.invalid/v1")


def test_a_bad_certificate_is_not_waited_out(llm, tmp_path):
    pem = tmp_path / "own.pem"
    make = f"openssl req -x509 -newkey ed25519 -nodes -subj /CN=own -keyout {pem} -out {pem}"
    subprocess.run(make.split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    llm.socket = context.wrap_socket(llm.socket, server_side=True)
    said = refusal(llm, BASE_URL=f"https://{llm.address}/v1")
    assert ("certificate is not trusted" in said, "later" in said) == (True, False)
