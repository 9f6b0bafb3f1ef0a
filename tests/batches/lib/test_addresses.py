import pytest

from batches.lib.addresses import address_in, may_call, proxy_for, without_secrets
from pricedesk.ops.proxies import client_address

NOT_PUBLIC = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 240.0.0.1
:: ::1 fe80::1%eth0 fd00::1 fec0::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::10.0.0.1"""


def test_only_public_addresses_may_be_called_unless_listed():
    assert [text for text in NOT_PUBLIC.split() if may_call(address_in(text), [])] == []
    assert all(may_call(address_in(text), []) for text in ("93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"))
    allowed = ["files.example.org", "10.1.0.0/16", "::1"]
    assert [may_call(address_in(text), allowed) for text in ("10.1.2.3", "10.2.0.1", "::1")] == [True, False, True]


@pytest.mark.parametrize(
    ("host", "direct"),
    [
        *((host, True) for host in ("10.4.5.6:8080", "llm.corp", "a.b.corp", "localhost", "[::1]", "box:81")),
        *((host, False) for host in ("11.0.0.1", "notcorp", "box:82", "example.org")),
    ],
)
def test_no_proxy_takes_names_and_ranges(host, direct):
    proxies = {"http": "proxy:3128", "no": "10.0.0.0/8, .corp,box:81"}
    assert proxy_for(f"http://{host}/v1", proxies) == (None if direct else "http://proxy:3128")


def test_an_address_is_shown_without_its_secrets():
    given = (
        "https://u:SECRET@h/a?sig=SECRET#SECRET https://SECRET@h/a sftp://u:SECRET@h:22/a s3://ID:SECRET@b/?region=x"
    )
    shown = "https://u@h/a?… https://h/a sftp://u@h:22/a s3://ID@b/?region=x"
    assert list(map(without_secrets, given.split())) == shown.split()


def test_the_client_is_the_first_hop_from_the_right_that_is_not_ours():
    ours = ["10.0.0.0/24"]
    assert client_address("6.6.6.6, 192.0.2.1:5120, 10.0.0.7", ours) == "192.0.2.1"
    assert [client_address(text, ours) for text in ("", "unknown", "[2001:db8::1]:80")] == [None, None, "2001:db8::1"]
