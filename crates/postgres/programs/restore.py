"""Restoring a backup and replaying its WAL. The pod sees each volume's `next` where a member sees the whole."""

from __future__ import annotations

import sys
import time
from pathlib import Path

import volumes
from repository import Progress, Repository
from route import NoBackup, Route, choose
from server import Server
from shell import DATA, JOB, PROGRAMS, Failure, control, identifier, read_json, sql
from wal import position

# Where the pod finds the whole volumes.
WHOLE = Path("/volumes")
# A repository host may be starting beside the pod.
REACH_WITHIN = 45


def plan(job: dict) -> tuple[Repository, Route]:
    repository, deadline = Repository(job["repo"]), time.monotonic() + REACH_WITHIN
    repository.check_sources()
    print(f"looking for a way to the target in {repository.name}")
    while True:
        try:
            return repository, choose(repository, job["target"], job["version"])
        except Failure as failure:
            if not failure.is_transient or time.monotonic() > deadline:
                raise
        time.sleep(2)


def describe(route: Route) -> dict:
    return {"backup": route.backup.label, "timeline": route.timeline.number, "size": route.backup.size}


def check(job: dict) -> dict:
    return describe(plan(job)[1])


def replace(job: dict) -> dict:
    try:
        repository, route = plan(job)
    except NoBackup:
        if job.get("orEmpty"):
            return {}
        raise
    volumes.remove(volumes.ROOT / "lineage")
    # A replica's files are a head start, and the primary's volume is the way back.
    for root in reversed(volumes.roots()) if job.get("reusesData") else []:
        whole = WHOLE / root.relative_to("/")
        if (whole / "data").exists() and not (whole / "next/data").exists():
            (whole / "data").rename(whole / "next/data")
    copy_files(repository, route)
    if job.get("staysStandby"):
        server = start(job, route, {"recovery_target": "immediate", "recovery_target_action": "shutdown"})
        server.replay()
        if server.process.wait():
            raise server.failure()
        (DATA / "recovery.signal").rename(DATA / "standby.signal")
    else:
        with recover(job, route) as server:
            check_end(job, route)
            server.make_roles()
    volumes.mark(volumes.ROOT / "lineage", job["lineage"])
    return {**describe(route), "database": identifier()}


def copy_files(repository: Repository, route: Route) -> None:
    label = route.backup.label
    print("restoring backup", label)
    has_start = any((DATA / name).exists() for name in ("PG_VERSION", "backup.manifest"))
    for path in [DATA / "pg_wal", DATA / "postmaster.pid"] if has_start else [it / "data" for it in volumes.roots()]:
        volumes.remove(path)
    DATA.mkdir(mode=0o700, exist_ok=True)
    # With any other type, pgBackRest insists on the highest timeline, which may be a stranger's.
    options = [f"--set={label}", "--type=immediate", "--log-level-console=detail", *(["--delta"] if has_start else [])]
    try:
        repository.run("restore", *options, watch=Progress("restoring"))
    except Failure as failure:
        raise Failure(f"backup {label} cannot be restored: {blame(repository, label, failure)}") from None
    DATA.chmod(0o700)
    altered = DATA / "postgresql.auto.conf"
    lines = altered.read_bytes().splitlines(keepends=True)
    altered.write_bytes(b"".join(line for line in lines if not line.startswith((b"restore_command", b"recovery_"))))
    for name in "patroni.dynamic.json", "standby.signal":
        volumes.remove(DATA / name)
    volumes.link_wal(DATA)
    in_use = {link.resolve() for link in (DATA / "pg_tblspc").iterdir()}
    for folder in (root / "data" for root in volumes.TABLESPACES.glob("*") if root / "data" not in in_use):
        volumes.remove(folder)
        folder.mkdir(mode=0o700)


def blame(repository: Repository, label: str, failure: Failure) -> str:
    """An error of decompression or decryption names no file."""
    if "pg_data/" in str(failure) or "pg_tblspc/" in str(failure) or str(DATA) in str(failure):
        return str(failure)
    print("looking for the damaged file")
    _, output = repository.attempt("verify", f"--set={label}", "--log-level-console=info")
    lines = (line.partition(": ")[2] for line in repository.without_secrets(output).splitlines())
    return next((line for line in lines if "pg_data/" in line or "pg_tblspc/" in line), str(failure))


def end_of(job: dict, route: Route) -> str:
    """PostgreSQL fails at a time that no commit follows."""
    target = job["target"]
    return "default" if target["type"] == "time" and not route.has_commit_after(target["seconds"]) else target["type"]


def recover(job: dict, route: Route, more: dict[str, str] | None = None) -> Server:
    target = job["target"]
    ends = {
        "default": {},
        "immediate": {"recovery_target": "immediate"},
        "time": {"recovery_target_time": target.get("time")},
        "lsn": {"recovery_target_lsn": target.get("lsn")},
    }
    inclusive = "off" if target.get("isExclusive") else "on"
    action = {"recovery_target_action": "promote", "recovery_target_inclusive": inclusive}
    return start(job, route, {**ends[end_of(job, route)], **action, **(more or {})})


def start(job: dict, route: Route, more: dict[str, str]) -> Server:
    (DATA / "recovery.signal").touch()
    prepared = control()["max_prepared_xacts setting"], job["parameters"].get("max_prepared_transactions", "0")
    recovery = {
        "hot_standby": "off",
        "max_prepared_transactions": max(prepared, key=int),
        "recovery_target_timeline": str(route.timeline.number),
        "restore_command": f'{sys.executable} -BES {PROGRAMS}/main.py get %f "%p"',
    }
    return Server(DATA, {**job["parameters"], **recovery, **more})


def check_end(job: dict, route: Route) -> None:
    """With no target, PostgreSQL takes the first record that it cannot read for the end."""
    if end_of(job, route) == "default" and route.last_commit:
        end = sql("SELECT pg_catalog.pg_last_wal_replay_lsn()")
        if position(end) <= route.last_commit.lsn:
            segment = route.timeline.segment(position(end) // route.timeline.segment_size)
            raise Failure(f"replay ended at {end}, before the archive's last commit, so segment {segment} is damaged")


def get(name: str, path: str) -> int:
    """PostgreSQL takes an exit code below 126 for the end of the archive, and would promote early."""
    for is_last_try in False, False, True:
        try:
            return 0 if Repository(read_json(JOB)["repo"]).get(name, path) else 1
        except Exception as error:
            if is_last_try:
                print(f"trueup: could not get WAL file {name}: {error}", file=sys.stderr)
        time.sleep(2)
    return 200
