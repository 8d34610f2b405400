"""Writes the alert that tells an incident as it stands."""

import hashlib
import math
from collections.abc import Callable, Iterable
from ipaddress import ip_address
from itertools import chain, zip_longest
from typing import Any

from streamer.alerts import Alert, Asset, Time
from streamer.incidents.clues import NAMED_COLUMNS
from streamer.incidents.story import MAX_LINES, MAX_PEERS, Clue, Incident, Story

_MAX_FINDINGS = 12
_MAX_NOTES = 3
_CLUES_WITH_EVIDENCE = 3
_SEVERITY_STEPS = (11.0, 17.0, 28.0)  # nats at which an incident becomes medium, high and critical

LookBack = Callable[[dict[str, int]], Iterable[tuple[str | None, str]]]


def digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=6).hexdigest()


def severity_of(risk: float, clues: Iterable[Clue]) -> int:
    return max(1 + sum(risk >= step for step in _SEVERITY_STEPS), *(clue.finding.level or 0 for clue in clues))


def tell(
    story: Story,
    incident: Incident,
    clues: list[Clue],
    time: Time,
    asset: Asset | None,
    look_back: LookBack,
) -> Alert:
    """`clues` come with the one that is the news first. The evidence has yet to be masked."""
    peers, lines = [list(clue.peers) for clue in clues], [list(clue.lines) for clue in clues]
    for number, clue in enumerate(clues[:_CLUES_WITH_EVIDENCE]):
        for peer, line in look_back(clue.pattern) if clue.pattern else []:
            peers[number] += [peer] if peer and len(clue.pattern) > 1 else []
            lines[number].append(line)
    findings = [clue.finding for clue in clues[:_MAX_FINDINGS]]
    name = f"{story.entity} ({asset.name})" if asset and asset.name else story.entity
    more = len(clues) - 1
    document: dict[str, Any] = {
        "@timestamp": time,
        "message": f"{name} {findings[0].summary}" + (f" (and {more} more finding{'s' * (more > 1)})" if more else ""),
        "event": {
            "id": f"{incident.id}-{digest(incident.alerts, incident.severity, incident.held_back, incident.told)}",
            "risk_score": round(100 * (1 - math.exp(-incident.risk / 16))),
            "severity": incident.severity,
            "start": incident.start,
            "end": incident.end,
        },
        "related": {"ip": [peer for peer in _in_turn(peers) if _is_address(peer)][:MAX_PEERS]},
        "threat": {"technique": {"id": list(dict.fromkeys(one.technique for one in findings if one.technique))}},
        "streamer": {
            "entity": story.entity,
            "incident": {"id": incident.id},
            "findings": findings,
            "evidence": _in_turn(lines)[:MAX_LINES],
            "asset": asset,
            "notes": list(dict.fromkeys(clue.note for clue in clues if clue.note))[:_MAX_NOTES],
            "held_back": incident.held_back or None,
        },
    }
    for part, column in NAMED_COLUMNS.items():
        if named := next((clue.event[column] for clue in clues if column in clue.event), None):
            document[part] = {"name": named}
    return Alert.model_validate(document)


def _in_turn(lists: list[list[str]]) -> list[str]:
    """Each list's first item, then each one's second, and so on, so that no finding crowds out the others."""
    unique = (dict.fromkeys(items) for items in lists)
    return list(dict.fromkeys(item for item in chain.from_iterable(zip_longest(*unique)) if item is not None))


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
