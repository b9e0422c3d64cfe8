from __future__ import annotations

import ipaddress
from typing import Any

from _brine import tables

interfaces = tables.through_brine("modules", "network.interfaces", True)
ip_addrs = tables.through_brine("modules", "network.ip_addrs", True)
ip_addrs6 = tables.through_brine("modules", "network.ip_addrs6", True)


def _version(ip: Any) -> int | None:
    try:
        return ipaddress.ip_address(ip).version
    except ValueError:
        return None


def is_ip(ip: object) -> bool:
    return _version(ip) is not None


def is_ipv4(ip: object) -> bool:
    return _version(ip) == 4


def is_ipv6(ip: object) -> bool:
    return _version(ip) == 6


def mac2eui64(mac: str, prefix: str | None = None) -> str | None:
    """Salt sets the bit that RFC 4291 inverts. So does this, or hosts would change their addresses."""
    octets = bytes.fromhex("".join(each for each in mac if each not in ".:-"))
    identifier = bytes([octets[0] | 2]) + octets[1:3] + b"\xff\xfe" + octets[3:]
    if prefix is None:
        return identifier.hex(":", 2)
    try:
        network = ipaddress.ip_network(prefix, strict=False)
        return f"{network[int.from_bytes(identifier, 'big')]}/{network.prefixlen}"
    except (ValueError, IndexError):
        return None
