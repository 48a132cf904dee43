"""Which backup and timeline lead to a target, and whether the archive has all that lies between."""

from __future__ import annotations

import re
import subprocess
import tempfile
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import lru_cache
from pathlib import Path

import stand_in
from repository import Backup, Catalog, Repository
from shell import Failure
from wal import Timeline, position, timeline_of

COMMIT = re.compile(r"lsn: (\S+), prev \S+ desc: (?:COMMIT|ABORT)(?:_PREPARED \d+:)? (\S+ \S+) UTC")
# How far a repository's clock may be behind the database's, in seconds.
SKEW = 3600
# A former primary can archive its last segments after its successor has begun.
LATEST_TIMELINES = 3


class NoBackup(Failure):
    """The repository has answered, and has none."""


@dataclass(order=True)
class Commit:
    time: float
    lsn: int


@dataclass
class Route:
    backup: Backup
    timeline: Timeline
    # The last segment that can be replayed, and the one after it if that is missing though later ones are not.
    last: int
    gap: str | None
    last_commit: Commit | None

    def has_commit_after(self, time: float) -> bool:
        return self.last_commit is not None and self.last_commit.time > time


def text(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat().replace("+00:00", "Z")


def choose(repository: Repository, target: dict, version: int) -> Route:
    """`target` has a `type`, and may have `seconds`, `lsn`, `set`, `timeline`, `likelyTimeline` and `through`.

    With `isChecked`, an earlier call has chosen the timeline among all.
    """
    catalog = repository.catalog()
    if catalog is None or not catalog.all_backups:
        raise NoBackup(f"{repository.name} has no backup")
    if catalog.version != str(version):
        raise Failure(f"{repository.name} holds PostgreSQL {catalog.version}, and postgresVersion is {version}")
    backups = [backup for backup in catalog.backups if target.get("set", backup.label) == backup.label]
    if not backups:
        others = "".join(f"; it has {it.label}" for it in catalog.backups[-1:])
        raise Failure(f"{repository.name} has no backup {target.get('set', 'yet')} of PostgreSQL {version}{others}")
    lsn = position(target["lsn"]) if "lsn" in target else None
    early = [it for it in backups if it.ended <= target.get("seconds", it.ended) and it.stop <= (lsn or it.stop)]
    if not early:
        first, is_upgraded = backups[0], catalog.all_backups != catalog.backups
        hint = "; what came before a major upgrade cannot be restored with this version" if is_upgraded else ""
        raise Failure(f"the target is before the end of backup {first.label}, at {text(first.ended)}{hint}")
    with tempfile.TemporaryDirectory() as scratch:
        archive = Archive(repository, catalog, early, Path(scratch))
        if target["type"] == "immediate":
            return archive.to_end_of(early[-1])
        if target["type"] == "time":
            return archive.to_time(target)
        route = archive.latest(target)
    needed = lsn or target.get("through")
    if needed is not None and needed // route.timeline.segment_size > route.last:
        raise Failure(f"{repository.name} {lack(route)}, short of {'the target' if lsn else 'the last commits'}")
    if route.gap and lsn is None:
        raise Failure(f"{repository.name} {lack(route)}; only a target before that can be reached")
    return route


def lack(route: Route) -> str:
    end = f"lacks WAL segment {route.gap}" if route.gap else f"ends with segment {route.timeline.segment(route.last)}"
    commit = route.last_commit
    return end + (f", and its last commit before that is at {text(commit.time)}" if commit else "")


class Archive:
    def __init__(self, repository: Repository, catalog: Catalog, backups: list[Backup], scratch: Path) -> None:
        self.repository, self.backups, self.scratch, self.data = repository, backups, scratch / "wal", scratch / "data"
        self.scratch.mkdir()
        stand_in.make(self.data, int(catalog.database))
        self.segments = lru_cache(None)(lambda folder: repository.segments(catalog, folder))
        folders = sorted(name for name in repository.list(catalog) if re.fullmatch(r"[0-9A-F]{16}", name))
        self.folders = [folder for folder in folders if timeline_of(folder) >= min(it.timeline for it in backups)]
        self.segment_size = self.fetch(backups[-1].first_segment).stat().st_size

    def fetch(self, name: str) -> Path:
        for earlier in self.scratch.iterdir():
            earlier.unlink()
        try:
            if not self.repository.get(name, self.scratch / name, self.data):
                raise Failure(f"{self.repository.name} lacks WAL file {name}")
        except Failure as failure:
            raise failure if name in str(failure) else Failure(f"{failure} (reading {name})", failure.is_transient)
        return self.scratch / name

    def timeline(self, number: int) -> Timeline:
        history = self.fetch(f"{number:08X}.history").read_text() if number > 1 else ""
        return Timeline.of(number, history, self.segment_size)

    def ends(self, target: dict) -> dict[int, tuple[str, int]]:
        """Each timeline that has WAL of its own, with its last segment and when that came. A stray one has none."""
        ends: dict[int, tuple[str, int]] = {}
        for folder in reversed(self.folders):
            number = timeline_of(folder)
            if number not in ends and target.get("timeline", number) == number and self.segments(folder):
                ends[number] = max(self.segments(folder).items())
        return ends

    def route(self, number: int, last_segment: str) -> Route | None:
        timeline = self.timeline(number)
        backups = [backup for backup in self.backups if timeline.descends_from(backup.timeline, backup.stop)]
        if not backups:
            return None
        first, last = timeline.index(backups[-1].first_segment), timeline.index(last_segment)
        gap = next(iter(timeline.missing(first, last, self.segments)), None)
        last = last if gap is None else gap - 1
        commits = (self.commits(timeline.segment(index)) for index in range(last, first - 1, -1))
        commit = max(next(filter(None, commits), []), default=None)
        return Route(backups[-1], timeline, last, None if gap is None else timeline.segment(gap), commit)

    def commits(self, segment: str) -> list[Commit]:
        # It ends with an error at a record that goes on in the next segment.
        command = ["env", "TZ=UTC", "pg_waldump", "--rmgr=Transaction", self.fetch(segment)]
        records = COMMIT.findall(subprocess.run(command, capture_output=True, text=True, errors="replace").stdout)
        return [Commit(datetime.fromisoformat(at + "+00:00").timestamp(), position(lsn)) for lsn, at in records]

    def to_end_of(self, backup: Backup) -> Route:
        timeline = self.timeline(backup.timeline)
        first, last = timeline.index(backup.first_segment), (backup.stop - 1) // self.segment_size
        for index in timeline.missing(first, last, self.segments):
            raise Failure(f"{self.repository.name} lacks WAL segment {timeline.segment(index)} of {backup.label}")
        return Route(backup, timeline, last, None, None)

    def to_time(self, target: dict) -> Route:
        """One timeline lives at a time, so the first with a later commit lived then, or was begun afterwards.

        A restore may have begun it from older data, and then the target is the end of the timeline that was left.
        """
        time, ends = target["seconds"], sorted(self.ends(target).items())
        for place, (number, (segment, archived)) in enumerate(ends):
            route = self.route(number, segment) if archived + SKEW >= time else None
            if route and route.has_commit_after(time):
                left = filter(None, (self.route(it, last) for it, (last, _) in ends[:place][-LATEST_TIMELINES:]))
                rivals = [it for it in left if not it.has_commit_after(time) and not is_ancestor(it, route)]
                route = max([route, *rivals], key=lambda it: self.last_seen(it, time)) if rivals else route
                if route.has_commit_after(time) or not route.gap:
                    return route
                break
        else:
            route = self.latest(target)
            if target.get("isChecked") and not route.gap:
                return route
        raise Failure(f"{self.repository.name} has no commit after the target: it {lack(route)}")

    def last_seen(self, route: Route, time: float) -> float:
        """The latest moment, up to this time, at which the route's data is known to have been the cluster's."""
        seen, low, high = route.backup.ended, route.timeline.index(route.backup.first_segment), route.last
        while low <= high:
            middle = (low + high) // 2
            segments = ((index, self.commits(route.timeline.segment(index))) for index in range(middle, low - 1, -1))
            index, commits = next((it for it in segments if it[1]), (low, []))
            seen = max([seen, *(it.time for it in commits if it.time <= time)])
            low, high = (low, index - 1) if commits and max(commits).time > time else (middle + 1, high)
        return seen

    def latest(self, target: dict) -> Route:
        ends = self.ends(target)
        recent = sorted(ends, key=lambda number: (ends[number][1], number))[-LATEST_TIMELINES:]
        for numbers in [it for it in [target.get("likelyTimeline")] if it in ends], recent:
            routes = [route for number in numbers if (route := self.route(number, ends[number][0]))]
            if routes:
                # A gap hides later commits, so a timeline that has one must not lose to its ancestor.
                later = [it for it in routes if not any(is_ancestor(it, other) for other in routes)]
                return max(later, key=lambda it: (it.last_commit or Commit(0, 0), it.timeline.number))
        raise Failure(f"no backup in {self.repository.name} leads to the timeline that was asked for")


def is_ancestor(route: Route, other: Route) -> bool:
    """Whether the other timeline has all that this one has."""
    forks = dict(other.timeline.ancestors)
    end = route.last_commit.lsn if route.last_commit else 0
    return route.timeline.number in forks and end < forks[route.timeline.number]
