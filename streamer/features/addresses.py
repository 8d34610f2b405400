"""Addresses and host names as keys, with the facts about them that the models need."""

from collections.abc import Sequence
from ipaddress import ip_network

import numpy as np
import polars as pl

from streamer.kernels import Array, helper, inlined, kernel
from streamer.kernels.maths import mix
from streamer.kernels.strings import flatten, text_key
from streamer.kernels.table import layout

ENDPOINT = layout(key="i8", net="i8", home="?", pooled="?", group="?", last_in_net="?")
_MAPPED = 0xFFFF << 32  # IPv4 inside IPv6
_ZERO, _NINE, _A, _F, _DOT, _COLON = b"09af.:"


def networks(cidrs: Sequence[str]) -> Array:
    """A row for each network: the high and low halves of its address, then of its mask."""
    rows = []
    for network in map(ip_network, cidrs):
        address = int(network.network_address) | (_MAPPED if network.version == 4 else 0)
        mask = (1 << 128) - (1 << (network.max_prefixlen - network.prefixlen))
        rows.append([*divmod(address, 1 << 64), *divmod(mask, 1 << 64)])
    return np.array(rows, np.uint64).reshape(-1, 4).view(np.int64)


def endpoints(names: pl.Series, home: Array, pools: Array) -> Array:
    found = np.zeros(len(names), ENDPOINT)
    _endpoints(*flatten(names), home, pools, found)
    return found


@kernel
def _endpoints(text: Array, lengths: Array, home: Array, pools: Array, found: Array) -> None:
    end = 0
    for i in range(len(lengths)):
        start, end = end, end + lengths[i]
        point = found[i]
        address = _ipv4(text, start, end)
        if address >= 0:
            high, low = 0, _MAPPED | address
            point.net = mix(0, low >> 8)
            point.group = address >> 28 == 0xE or address == 0xFFFFFFFF
            point.last_in_net = address & 255 == 255
        else:
            valid, high, low = _ipv6(text, start, end)
            if not valid:
                point.key = point.net = text_key(text, start, end)
                continue
            point.net = mix(high >> 16, 1)
            point.group = high >> 56 == -1
        point.key = mix(mix(high, 6), low)
        point.home = _within(high, low, home) and not point.group
        point.pooled = _within(high, low, pools)


@inlined
def _within(high: int, low: int, nets: Array) -> bool:
    inside = False
    for net in range(len(nets)):
        inside |= high & nets[net, 2] == nets[net, 0] and low & nets[net, 3] == nets[net, 1]
    return inside


@inlined
def _ipv4(text: Array, start: int, end: int) -> int:
    address = part = dots = 0
    for char in text[start:end]:
        if _ZERO <= char <= _NINE and part < 26:
            part = part * 10 + char - _ZERO
        elif char == _DOT and part < 256:
            address, part, dots = address << 8 | part, 0, dots + 1
        else:
            return -1
    return address << 8 | part if dots == 3 and part < 256 else -1


@helper
def _ipv6(text: Array, start: int, end: int) -> tuple[bool, int, int]:
    colons = 0
    for at in range(start, end):
        colons += text[at] == _COLON
    if not 2 <= colons <= 7:
        return False, 0, 0
    high = low = part = place = 0
    for at in range(start, end + 1):
        char = text[at] | 0x20 if at < end else _COLON
        if _ZERO <= char <= _NINE:
            part = part << 4 | char - _ZERO
        elif _A <= char <= _F:
            part = part << 4 | char - _A + 10
        elif char == _COLON:
            if place < 4:
                high |= part << 16 * (3 - place)
            elif place < 8:
                low |= part << 16 * (7 - place)
            gap = start < at < end and text[at - 1] == _COLON
            part, place = 0, place + (8 - colons if gap else 1)
        else:
            return False, 0, 0
    return True, high, low
