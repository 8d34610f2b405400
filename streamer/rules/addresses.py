"""Addresses as 128-bit numbers, so that a network is a range. IPv4 lies at ::ffff:0:0/96."""

from collections.abc import Iterable
from ipaddress import IPv4Network, IPv6Network
from socket import AF_INET6, inet_aton, inet_pton

import numpy as np
import polars as pl

from streamer.formats.patterns import IPV4
from streamer.frames import factorise

Network = IPv4Network | IPv6Network
_IPV4_FIRST = 0xFFFF << 32


def numbers(addresses: pl.Series) -> pl.Series:
    """Null where the text is no address. Addresses repeat, so this beats Polars, above all on small batches."""
    distinct, places = factorise(addresses.to_frame())
    texts = distinct.to_series()
    is_ipv4 = texts.str.contains(IPV4).fill_null(False)
    packed = b"".join(map(inet_aton, texts.zip_with(is_ipv4, pl.Series(["0"])).to_list()))
    known = pl.Series(addresses.name, np.frombuffer(packed, ">u4").astype(np.uint64) + _IPV4_FIRST).cast(pl.UInt128)
    if not is_ipv4.all():
        others = (~is_ipv4).arg_true()
        known = known.scatter(others, pl.Series([_ipv6(text) for text in texts.gather(others)], dtype=pl.UInt128))
    return known.gather(places)


def ranges(networks: pl.Series) -> pl.DataFrame:
    """The `first` and `last` address of each network or single address; null where the text is neither."""
    parts = networks.str.splitn("/", 2).struct.rename_fields(["address", "prefix"]).struct.unnest()
    width = pl.when(pl.col("address").str.contains(":")).then(128).otherwise(32)
    prefix = pl.when(pl.col("prefix").is_null()).then(width).otherwise(pl.col("prefix").cast(pl.Int32, strict=False))
    size = _wide(2).pow(pl.when(prefix.is_between(1, width)).then(width - prefix).cast(pl.UInt32))
    first = pl.col("number") // size * size
    return parts.with_columns(number=numbers(parts["address"])).select(first=first, last=first + (size - _wide(1)))


def within(number: pl.Expr, networks: Iterable[Network]) -> pl.Expr:
    """An address is inside if an odd number of the networks' edges lie at or below it."""
    edges: list[int] = []
    for start, end in sorted(span for network in networks for span in _spans(network)):
        if edges and start <= edges[-1]:
            edges[-1] = max(edges[-1], end)
        else:
            edges += [start, end]
    sorted_edges = pl.lit(pl.Series([edge for edge in edges if edge < 2**128], dtype=pl.UInt128))
    return (sorted_edges.search_sorted(number, side="right") % 2 == 1) & number.is_not_null()


def _spans(network: Network) -> list[tuple[int, int]]:
    """Half-open. A wide IPv6 network such as ::/0 holds no IPv4 address."""
    start = int(network.network_address) + (_IPV4_FIRST if network.version == 4 else 0)
    end = start + network.num_addresses
    return [(start, _IPV4_FIRST), (_IPV4_FIRST + 2**32, end)] if start < _IPV4_FIRST < end else [(start, end)]


def _wide(number: int) -> pl.Expr:
    return pl.lit(number, pl.UInt128)


def _ipv6(text: str | None) -> int | None:
    try:
        return int.from_bytes(inet_pton(AF_INET6, text or ""))
    except (OSError, ValueError):
        return None
