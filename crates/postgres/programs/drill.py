"""Restoring the newest backup into a scratch volume, to the end of the archive, and checking the copy."""

from __future__ import annotations

import subprocess
import time

import restore
import volumes
from repository import Repository
from route import Route
from shell import Failure, first_error, sql

# After a failover, the new primary takes a moment to archive what the old one did not.
GAP_MAY_CLOSE = 30


def run(job: dict) -> dict:
    for name in job["tablespaces"]:
        (volumes.TABLESPACES / name).mkdir(exist_ok=True)
    repository, route = plan(job)
    try:
        restore.copy_files(repository, route)
        with restore.recover(job, route, {"fsync": "off", "archive_mode": "off"}):
            restore.check_end(job, route)
            check_structure()
            if "query" in job:
                check_query(job["query"], job["database"])
    except Failure:
        if has_expired(repository, route):
            return run(job)
        raise
    return restore.describe(route)


def plan(job: dict) -> tuple[Repository, Route]:
    try:
        return restore.plan(job)
    except Failure as failure:
        if "lacks WAL segment" not in str(failure):
            raise
    time.sleep(GAP_MAY_CLOSE)
    return restore.plan(job)


def has_expired(repository: Repository, route: Route) -> bool:
    catalog = repository.catalog()
    return catalog is not None and route.backup not in catalog.backups


def check_structure() -> None:
    print("checking every table and index with amcheck")
    command = ["pg_amcheck", "--host=/tmp", "--username=postgres", "--all", "--install-missing"]
    checked = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if checked.returncode:
        finding = " ".join(" ".join(checked.stdout.splitlines()[:2]).split()) or first_error(checked.stderr)
        raise Failure(f"amcheck: {finding}")


def check_query(query: str, database: str) -> None:
    print("running the drill's query")
    try:
        answer = sql(query, {"PGDATABASE": database})
    except Failure as failure:
        raise Failure(f"the drill's query failed: {failure} (in database {database})") from None
    if set(answer.splitlines()) != {"t"}:
        # The answer itself may be anybody's data.
        raise Failure(f"the drill's query gave {'false' if answer == 'f' else 'something else than true'}")
