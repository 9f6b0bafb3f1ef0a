"""Which network addresses may be called, and through which proxy."""

import ipaddress
from collections.abc import Iterable, Mapping
from contextlib import suppress
from urllib.parse import SplitResult, urlsplit

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class InvalidAddress(ValueError):
    """The message never repeats the address, which may hold a secret."""


def checked_url(url: str, *schemes: str) -> SplitResult:
    if "…" in url:
        raise InvalidAddress("Part of this address is hidden. Give the whole of it again.")
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in schemes and parts.hostname and parts.port != 0 and url.isprintable():
            parts.hostname.encode("idna")
            return parts
    raise InvalidAddress(f"Give a whole address that starts with {' or '.join(f'{name}://' for name in schemes)}.")


def without_secrets(url: str) -> str:
    """A password is left out, and so is the query of a web address, where tokens and signatures go."""
    parts = urlsplit(url)
    is_web, host = parts.scheme.startswith("http"), parts.netloc.rpartition("@")[2]
    # A token can stand where a web address has its user.
    user = f"{parts.username}@" if parts.username and (parts.password or not is_web) else ""
    return parts._replace(
        netloc=user + host, query="…" if is_web and parts.query else parts.query, fragment=""
    ).geturl()


def address_in(text: str) -> Address | None:
    """An IPv4 address that is wrapped in an IPv6 one counts as itself."""
    try:
        address = ipaddress.ip_address(text.strip("[]").partition("%")[0])
    except ValueError:
        return None
    if isinstance(address, ipaddress.IPv4Address):
        return address
    if address in _NAT64:
        return ipaddress.IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def is_listed(address: Address, entries: Iterable[str]) -> bool:
    """Among these addresses and ranges. Other entries, such as names, match nothing."""
    for entry in entries:
        with suppress(ValueError):
            if address in ipaddress.ip_network(entry.strip("[]"), strict=False):
                return True
    return False


def may_call(address: Address, allowed: Iterable[str]) -> bool:
    is_site_local = isinstance(address, ipaddress.IPv6Address) and address.is_site_local
    is_public = address.is_global and not (address.is_multicast or address.is_reserved or is_site_local)
    return is_public or is_listed(address, allowed)


def proxy_for(url: str, proxies: Mapping[str, str]) -> str | None:
    """`proxies` is as urllib.request.getproxies gives it. httpx's own reading of NO_PROXY takes no ranges."""
    parts = urlsplit(url)
    host, exempt = (parts.hostname or "").rstrip("."), proxies.get("no", "").lower().replace(",", " ").split()
    if address := address_in(host):
        direct = address.is_loopback or is_listed(address, exempt)
    else:
        direct = any(f".{host}".endswith(f".{name.lstrip('*.')}") for name in ("localhost", *exempt))
    if direct or "*" in exempt or parts.netloc.rpartition("@")[2].lower() in exempt:
        return None
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"
