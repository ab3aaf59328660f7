"""Which addresses may be fetched. Nothing here connects or looks a name up."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

Address = IPv4Address | IPv6Address

NAT64 = ip_network("64:ff9b::/96")
UNICAST = ip_network("2000::/3")
# Special ranges that some of the supported Pythons call global.
SPECIAL = [ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "3fff::/20")]


def web_address(text: str) -> str | None:
    """The http(s) address that `text` spells, without its fragment, or None if it is not one."""
    url = text.strip().removeprefix("<").removesuffix(">").partition("#")[0]
    if url.lower().startswith("www."):
        url = f"https://{url}"
    try:
        parts = urlsplit(url)
        reachable = parts.hostname and " " not in parts.hostname and parts.port != 0
    except ValueError:
        return None
    return url if reachable and parts.scheme in ("http", "https") else None


def literal(host: str) -> Address | None:
    """The address that a host spells in digits, old forms such as 0x7f.1 included. None for a name."""
    try:
        return ip_address(host if ":" in host else socket.inet_aton(host.removesuffix(".")))
    except (OSError, ValueError):
        return None


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped or address in NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if address not in UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in block for block in SPECIAL)
