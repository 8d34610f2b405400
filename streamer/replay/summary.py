"""What a replay says about itself when it ends."""

from collections import Counter
from zoneinfo import ZoneInfo

import polars as pl
import polars.selectors as cs

from streamer.formats.survey import undeclared_networks
from streamer.replay.driver import Replay, Step
from streamer.replay.terminal import duration
from streamer.text import counted

_HARDLY_ANY = 0.05
_SAMPLE_ROWS = 50_000
_ADDRESSES = ("streamer.line", "source.ip", "destination.ip", "host.ip")


class Summary:
    """Made before the run, since the engines' counts include what earlier runs left in the state."""

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._before = self._counts()
        self._sample = pl.DataFrame()

    def __call__(self, step: Step) -> None:
        if len(self._sample) < _SAMPLE_ROWS and len(step.events):
            events = step.events.head(_SAMPLE_ROWS).select(cs.by_name(_ADDRESSES, require_all=False))
            self._sample = pl.concat([self._sample, events], how="diagonal")

    def facts(self) -> dict[str, str]:
        replay, tally = self._replay, self._replay.tally
        zone = ZoneInfo(replay.job.settings.timezone)
        assert tally.first and tally.last
        span = f"{tally.first.astimezone(zone):%Y-%m-%d %H:%M} to {tally.last.astimezone(zone):%Y-%m-%d %H:%M} {zone}"
        incidents = {alert.streamer.incident.id for alert in replay.alerts}
        held = {alert.streamer.incident.id for alert in replay.held} - incidents
        suppressed = (self._counts() - self._before)["suppressed"]
        facts = {
            "Read": f"{counted(tally.lines, 'line')}: {counted(tally.events, 'event')}, "
            f"{tally.rejects.total():,} rejected, {tally.skipped:,} headers or blank",
            "Formats": _listed(tally.formats),
            "Rejected": _listed(tally.rejects),
            "Time span": f"{span} ({duration((tally.last - tally.first).total_seconds())})",
            "Incidents": f"{len(incidents):,} in {counted(len(replay.alerts), 'alert')}",
            "Held back": f"{counted(len(held), 'incident')}, by verdicts" if held else "",
            "Suppressed": counted(suppressed, "finding") if suppressed else "",
            "Speed": f"{tally.lines / replay.seconds:,.0f} lines a second ({duration(replay.seconds)})",
        }
        return {name: value for name, value in facts.items() if value}

    def warnings(self) -> list[str]:
        return [*self._about_home(), *self._about_verdicts()]

    def _about_home(self) -> list[str]:
        counts = self._counts() - self._before
        if counts["home"] >= _HARDLY_ANY * counts["events"]:
            return []
        networks = undeclared_networks(self._sample, self._replay.job.settings)
        options = " ".join(f"--home-net {network}" for network in networks)
        advice = f"It looks like {options}" if networks else "Name yours with --home-net CIDR"
        return [f"Only {counts['home'] / counts['events']:.0%} of the events touch the home network. {advice}"]

    def _about_verdicts(self) -> list[str]:
        shards = self._replay.shards
        unknown = [verdict.incident for engine in shards.engines for verdict in engine.take_unknown_verdicts()]
        early = [verdict for verdict in self._replay.job.verdicts if shards.clock and verdict.timestamp > shards.clock]
        notes = [f"A verdict names the incident {id}, which was not known at its time" for id in dict.fromkeys(unknown)]
        if early:
            notes.append(f"The logs end before the time of {counted(len(early), 'verdict')}, so no effect shows yet")
        return notes

    def _counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for stats in (engine.stats() for engine in self._replay.shards.engines):
            counts.update(events=stats.events, home=stats.home_events, suppressed=stats.suppressed)
        return counts


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in sorted(counts.most_common(), key=lambda c: (-c[1], c[0])))
