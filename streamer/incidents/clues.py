"""Turns the models' signals and the rules' hits into clues, with names and words in place of keys."""

from collections import OrderedDict
from datetime import datetime
from typing import Any, NamedTuple

import polars as pl

from streamer.alerts import Finding
from streamer.features.layout import FAILED, INBOUND, OUTBOUND
from streamer.features.services import port_of, service_name
from streamer.incidents.hits import Hits
from streamer.incidents.secrets import Masker
from streamer.incidents.story import Clue
from streamer.incidents.wording import KEPT_OF_LINE, LONGEST_LINE, LONGEST_TEXT, Words, shortened
from streamer.kernels import Record
from streamer.learners.model import Model
from streamer.teaching import EVENT_COLUMNS

NAMED_COLUMNS = {"host": "host.name", "user": "user.name", "observer": "observer.name"}
KEPT_COLUMNS = sorted({*EVENT_COLUMNS, *NAMED_COLUMNS.values()})
TEXT_COLUMNS = {*KEPT_COLUMNS, "source", "destination", "event.original", "signature", "template", "domain"}
TEXT_COLUMNS |= {"rule.name", "rule.category", "streamer.format"}
LEARNERS_FAMILY = "learners"  # they read the same traffic, so they agree more than they know

_MAX_NAMES = 1 << 18
_DIRECTIONS = {OUTBOUND: "outbound", INBOUND: "inbound"}


class Sighting(NamedTuple):
    """The observation at which a signal was given."""

    view: Record
    text: dict[str, Any]
    time: datetime


class Lead(NamedTuple):
    entity: str
    kind: str
    clue: Clue


class Clues:
    def __init__(self, masker: Masker) -> None:
        self.masker = masker
        self.names: OrderedDict[int, str] = OrderedDict()

    def introduce(self, key: int, view: Record, columns: dict[str, pl.Series], row: int) -> None:
        """Remember names for findings that come when their event is gone."""
        if key == view["sensor"]:
            device = columns["observer.name"][row] if "observer.name" in columns else None
            named = [(key, shortened(device or columns["streamer.format"][row]))]
        else:
            entity, peer = _ends(view, {end: columns[end][row] for end in ("source", "destination")})
            named = [(key, entity)] + ([(int(view["peer"]), peer)] if peer else [])
        for known, name in named:
            self.names[known] = name
            self.names.move_to_end(known)
        while len(self.names) > _MAX_NAMES:
            self.names.popitem(last=False)

    def of_signal(self, model: Model, family: str, weight: float, signal: Record, sighting: Sighting) -> Lead | None:
        measure = model.measures[signal["measure"]]
        words = Words(numbers=signal)
        traits = [f"detector:{model.name}", f"measure:{measure.name}"]
        said: dict[str, Any] = {}
        shown: dict[str, Any] = {"pattern": {"entity": int(signal["entity"])}}
        if measure.about == "earlier":
            entity = self.names.get(int(signal["entity"]))
            traits += [f"feature:{words['feature']}"] if model.reads_windows else []
        else:
            view, text = sighting.view, sighting.text
            entity, peer = _ends(sighting.view, sighting.text)
            if measure.about == "peer":
                entity, peer = peer, entity
            subject = self._subject(measure.subject, text)
            service = service_name(int(view["service"]))
            words |= {"peer": peer or "an unnamed source", "service": service or "an unstated port", "subject": subject}
            words["user"] = shortened(text.get("user.name") or "a user")
            on_service = "service" in measure.same or "{service}" in measure.sentence or measure.subject == "signature"
            traits += _traits(sighting, on_service)
            traits += [f"{measure.subject}:{self._phrase(text[measure.subject])}"] if measure.subject else []
            said = {"peer": peer, "port": port_of(int(view["service"])), "subject": subject}
            shown = self._shown(sighting, peer)
            if measure.about == "entity" and measure.same:
                shown["pattern"] = {field: int(view[field]) for field in ("entity", *measure.same)}
                shown["pattern"] |= {"outcome": FAILED} if measure.failures else {}
        if entity is None:
            return None
        finding = Finding(
            detector=model.name,
            summary=measure.sentence.format_map(words),
            observed=_rounded(signal["observed"]),
            expected=_rounded(signal["expected"]),
            surprise=round(float(signal["surprise"]), 2),
            time=sighting.time,
            technique=measure.technique,
            traits=traits,
            **said,
        )
        clue = Clue(
            finding=finding,
            family=family,
            independence=model.independence,
            now=sighting.view["now"],
            weight=weight,
            habits=[int(signal["habit"])] if signal["habit"] else [],
            **shown,
        )
        return Lead(entity, f"{model.name}/{measure.name}/{signal['scope']:x}", clue)

    def of_hit(self, hit: dict[str, Any], surprise: float, sighting: Sighting) -> Lead:
        entity, peer = _ends(sighting.view, sighting.text)
        finding = Finding(
            **{name: hit[name] for name in ("detector", "observed", "technique", "subject", "level")},
            summary=self._phrase(hit["summary"], LONGEST_LINE),
            expected=0,
            surprise=round(surprise, 2),
            time=sighting.time,
            peer=peer,
            port=port_of(int(sighting.view["service"])),
            traits=[f"detector:{hit['detector']}", f"rule:{hit['subject']}", *_traits(sighting, True)],
        )
        shown = self._shown(sighting, peer)
        shown["lines"] = list(dict.fromkeys(shown["lines"] + [line[:KEPT_OF_LINE] for line in hit["evidence"] or []]))
        now = sighting.view["now"]
        clue = Clue(finding=finding, family=Hits.name, independence=Hits.independence, now=now, weight=1, **shown)
        return Lead(
            entity, f"{hit['detector']}/{hit['subject']}/{peer if hit['detector'] == 'indicator' else ''}", clue
        )

    def _subject(self, column: str | None, text: dict[str, Any]) -> str | None:
        if column is None:
            return None
        return self._phrase((column == "signature" and text.get("rule.name")) or text[column])

    def _phrase(self, text: str, limit: int = LONGEST_TEXT) -> str:
        return shortened(self.masker.phrase(text[:KEPT_OF_LINE]), limit)

    def _shown(self, sighting: Sighting, peer: str | None) -> dict[str, Any]:
        kept = [(name, value) for name in KEPT_COLUMNS if (value := sighting.text.get(name)) is not None]
        return {
            "peers": [peer] if peer else [],
            "lines": [sighting.text["event.original"][:KEPT_OF_LINE]],
            "event": {name: shortened(value) if isinstance(value, str) else value for name, value in kept},
        }

    def snapshot(self) -> pl.DataFrame:
        schema = {"key": pl.Int64, "name": pl.String}
        return pl.DataFrame({"key": list(self.names), "name": list(self.names.values())}, schema)

    def restore(self, saved: pl.DataFrame) -> None:
        self.names = OrderedDict(saved.iter_rows())


def _ends(view: Record, text: dict[str, Any]) -> tuple[str, str | None]:
    """The names of the entity and its peer."""
    entity, peer = (text["destination"], text["source"]) if view["flipped"] else (text["source"], text["destination"])
    return shortened(entity), peer and shortened(peer)


def _rounded(value: float) -> float:
    return float(f"{min(float(value), 1e30):.4g}")


def _traits(sighting: Sighting, on_service: bool) -> list[str]:
    view = sighting.view
    direction = _DIRECTIONS.get(int(view["direction"]))
    known = {
        "direction": direction,
        "peer": direction and ("home" if view["peer_home"] else "outside"),
        "service": on_service and service_name(int(view["service"])),
        "category": shortened(sighting.text.get("rule.category") or ""),
        "priority": int(view["priority"]),
    }
    return [f"{name}:{value}" for name, value in known.items() if value]
