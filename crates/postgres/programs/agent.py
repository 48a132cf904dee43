"""Runs beside Patroni. It serves pgBackRest's pods, and on the primary it keeps a report that the operator reads."""

from __future__ import annotations

import json
import os
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable

import archive
from repository import CONFIGURATION, Backup, Catalog, Repository
from shell import DATA, PROGRAMS, STATE, Failure, Mounts, read_json, settings, sql, start_again, write_json
from wal import Timeline, timeline_of

KEYS = Path("/etc/trueup/pgbackrest")
# The variable by which this program knows its server again.
SERVER_PID = "TRUEUP_SERVER_PID"
REPORT = STATE / "report.json"
WAL = DATA / "pg_wal"
# An unreachable repository must show within a minute, with archive.PATIENCE and the operator's own period.
PERIOD = 20
# Past this, a file that waits to be archived is taken to be held up by one of the repositories.
HELD_UP = 10
SERVER = """SELECT json_build_object('timeline', CASE WHEN NOT pg_is_in_recovery()
    THEN pg_walfile_name(pg_current_wal_lsn()) END, 'segmentSize', bytes_per_wal_segment,
    'archives', current_setting('archive_mode') <> 'off', 'follows', current_setting('restore_command') <> '')
    FROM pg_control_init()"""


def serve() -> None:
    """Keeps pgBackRest's server running, also while this program starts again. Backups and restores end with it."""
    mounts = Mounts(PROGRAMS, KEYS, CONFIGURATION)
    options = {
        "CONFIG": "/dev/null",
        "LOG_LEVEL_CONSOLE": "warn",
        "TLS_SERVER_ADDRESS": "0.0.0.0",
        "TLS_SERVER_AUTH": "pgbackrest=*",
        "TLS_SERVER_CA_FILE": KEYS / "ca.crt",
        "TLS_SERVER_CERT_FILE": KEYS / "tls.crt",
        "TLS_SERVER_KEY_FILE": KEYS / "tls.key",
    }
    env = {**os.environ, **{"PGBACKREST_" + key: str(value) for key, value in options.items()}}
    server = int(os.environ.get(SERVER_PID, 0))
    if server:
        # This has it read its certificate anew.
        os.kill(server, signal.SIGHUP)
    elif shutil.which("pgbackrest"):
        server = os.posix_spawnp("pgbackrest", ["pgbackrest", "server"], env)
    while not mounts.have_changed():
        time.sleep(1)
        if server and os.waitpid(server, os.WNOHANG)[0]:
            server = 0
            break
    os.environ[SERVER_PID] = str(server)
    start_again()


def watch() -> None:
    threading.Thread(target=Reporter(settings()).run, daemon=True).start()
    serve()


class Reporter:
    def __init__(self, cluster: dict) -> None:
        self.cluster = cluster
        # By repository: the timeline and backup that its archive was checked from, and how far it is whole.
        self.checked: dict[str, tuple[tuple[int, str], int]] = {}
        # By repository: the files that it has and PostgreSQL still keeps for another.
        self.ahead: dict[str, set[str]] = {}
        self.has_switched = False
        self.caught_up_at = time.time()
        self.last_complaint = ""

    def run(self) -> None:
        while True:
            news, period = self.news(), PERIOD
            try:
                period = self.report()
            except Exception as error:
                period = 2
                self.complain(f"{type(error).__name__}: {error}")
            deadline = time.monotonic() + period
            while time.monotonic() < deadline and self.news() == news:
                time.sleep(0.5)

    def complain(self, complaint: str) -> None:
        if complaint != self.last_complaint and (DATA / "postmaster.pid").exists():
            print("trueup: could not look at the archive:", complaint)
        self.last_complaint = complaint

    def news(self) -> list[object]:
        """What calls for a look at once: a promotion, the operator's asking, and a push that ends otherwise."""
        records = (read_json(path) for path in sorted(STATE.glob("*/pushed.json")))
        pushes = [(record.get("failure"), "segment" in record) for record in records]
        asked = STATE / "asked"
        return [(DATA / "standby.signal").exists(), asked.exists() and asked.stat().st_mtime, pushes]

    def report(self) -> float:
        """Returns how long it is good for."""
        followed = self.cluster.get("followed")
        if (DATA / "standby.signal").exists() and not followed:
            REPORT.unlink(missing_ok=True)
            return PERIOD
        began, server = time.time(), json.loads(sql(SERVER, timeout=archive.PATIENCE))
        report = {"at": began, "settings": self.cluster["digest"], "site": archive.site(), "repos": {}}
        if server["timeline"] is None:
            # Of a standby cluster's members, only the leader reads the repository.
            for spec in (spec for spec in self.cluster["repos"] if spec["name"] == followed and server["follows"]):
                report["repos"][followed] = guarded(lambda: self.look_at_followed(Repository(spec)))
        elif server["archives"]:
            number = timeline_of(server["timeline"])
            history = (WAL / f"{number:08X}.history").read_text() if number > 1 else ""
            timeline = Timeline.of(number, history, server["segmentSize"])
            own = [spec for spec in self.cluster["repos"] if spec["isOwn"]]
            with ThreadPoolExecutor() as pool:
                looks = pool.map(lambda spec: guarded(lambda: self.look(Repository(spec), timeline)), own)
                report["repos"] = dict(zip((spec["name"] for spec in own), looks))
            waiting = [status.stat().st_mtime for status in (WAL / "archive_status").glob("*.ready")]
            report.update(timeline=number, waitingSince=min(waiting, default=None))
        write_json(REPORT, {**report, "free": shutil.disk_usage(DATA).free})
        is_settled = report["repos"] and all(repo.get("works") for repo in report["repos"].values())
        return PERIOD if is_settled or (followed and not server["follows"]) else 3

    def look(self, repository: Repository, timeline: Timeline) -> dict:
        catalog = archive.claim(repository, self.cluster)
        self.push_ahead(repository)
        pushed = read_json(repository.state / "pushed.json")
        if "segment" not in pushed and not self.has_switched:
            # Only a segment proves that archiving works, and an idle database would never fill one.
            sql("SELECT pg_create_restore_point('trueup'), pg_switch_wal()", timeout=archive.PATIENCE)
            self.has_switched = True
        usable = [backup for backup in catalog.backups if timeline.descends_from(backup.timeline, backup.stop)]
        backups = [
            {"label": it.label, "ended": it.ended, "isUsable": it in usable, "annotations": it.annotations}
            for it in catalog.all_backups
        ]
        found = {"backups": backups, "until": pushed.get("until"), "works": "until" in pushed}
        if pushed.get("failure"):
            # After a failure the archiver sleeps for a minute, unless it is woken.
            if time.time() - pushed["at"] > archive.PATIENCE:
                sql("SELECT pg_reload_conf()", timeout=archive.PATIENCE)
            return {**found, "works": False, "problem": {"reason": "ArchivingFails", "message": pushed["failure"]}}
        if usable and "segment" in pushed:
            found["gap"] = self.close_gaps(repository, catalog, timeline, usable[-1], pushed["segment"])
        return found

    def push_ahead(self, repository: Repository) -> None:
        """PostgreSQL offers no later file while any repository lacks one, so the sound ones get theirs from here."""
        waiting = {status.stem: status.stat().st_mtime for status in (WAL / "archive_status").glob("*.ready")}
        done = self.ahead[repository.name] = self.ahead.get(repository.name, set()) & waiting.keys()
        if len(self.cluster["repos"]) > 1 and min(waiting.values(), default=time.time()) + HELD_UP < time.time():
            deadline = time.monotonic() + archive.PATIENCE
            for name in sorted(waiting.keys() - done):
                if time.monotonic() > deadline or archive.push_to(repository, str(WAL / name), self.cluster):
                    return
                done.add(name)

    def close_gaps(
        self, repository: Repository, catalog: Catalog, timeline: Timeline, newest: Backup, last_pushed: str
    ) -> str | None:
        """Returns a segment that is missing for good. Those that a dead primary left unarchived are usually here."""
        start, last = (timeline.number, newest.label), timeline.index(last_pushed)
        checked_from, first = self.checked.get(repository.name, (None, 0))
        first = first if checked_from == start else timeline.index(newest.first_segment)
        for index in timeline.missing(first, last, lambda it: repository.segments(catalog, it, archive.PATIENCE)):
            segment = timeline.segment(index)
            if not (WAL / segment).exists():
                self.checked[repository.name] = start, index
                return segment
            print(f"trueup: archiving segment {segment}, which {repository.name} lacks")
            repository.run("archive-push", "--no-archive-async", str(WAL / segment), timeout=4 * archive.PATIENCE)
        self.checked[repository.name] = start, max(first, last + 1)
        return None

    def look_at_followed(self, repository: Repository) -> dict:
        catalog, followed = repository.catalog(archive.PATIENCE), read_json(archive.FOLLOWED)
        if catalog is None or catalog.last_segment is None:
            raise Failure(f"{repository.name} has no archive to follow")
        is_behind = followed.get("segment", "") < catalog.last_segment
        if not is_behind:
            self.caught_up_at = time.time()
        elif time.time() - max(self.caught_up_at, followed.get("at", 0)) > 3 * PERIOD:
            reached = followed.get("segment", "its backup")
            raise Failure(f"{repository.name} has reached {catalog.last_segment}, and replay has stopped at {reached}")
        return {"works": not is_behind}


def guarded(look: Callable[[], dict]) -> dict:
    try:
        return look()
    except Failure as failure:
        reason = "RepositoryUnreachable" if failure.is_transient else "RepositoryUnusable"
        reason = "ArchiveTaken" if isinstance(failure, archive.Taken) else reason
        return {"problem": {"reason": reason, "message": str(failure)}}
    except (ValueError, LookupError) as error:
        message = f"pgBackRest's answer could not be read ({type(error).__name__})"
        return {"problem": {"reason": "RepositoryUnusable", "message": message}}
