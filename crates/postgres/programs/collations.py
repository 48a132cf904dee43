"""Telling which versions of collations an image has, and rebuilding what was sorted by others."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path

from server import Server, initdb
from shell import PROGRAMS, Failure, as_operator, read_json, sql


def admit() -> None:
    """A member stops here unless its image sorts as the indexes do, so it answers no query and wins no election."""
    required = read_json(PROGRAMS / "collations.json")
    try:
        for collation, actual in zip(required["collations"], versions(required)["versions"]):
            built = collation.get("version")
            if actual != built:
                locale = json.dumps(collation["locale"])
                raise Failure(f"it has version {actual} of collation {locale}, and indexes were built with {built}")
    except Failure as why:
        raise Failure(f"this image is refused, as {why}") from None


def versions(job: dict) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        data, login = Path(folder, "data"), {"PGHOST": folder, "PGPORT": "5432"}
        initdb(data, "--encoding=UTF8", "--locale=C")
        parameters = {"fsync": "off", "archive_mode": "off", "shared_buffers": "1MB", "unix_socket_directories": folder}
        with Server(data, parameters):
            # Only this encoding takes any locale of the C library, and ICU takes every other.
            sql("CREATE DATABASE libc TEMPLATE template0 ENCODING SQL_ASCII", login)
            return {"versions": [version(collation, login) for collation in job["collations"]]}


def version(collation: dict, login: dict[str, str]) -> str | None:
    provider, locale = collation["provider"], collation["locale"].replace("'", "''")
    return json.loads(
        sql(
            f"BEGIN; CREATE COLLATION tried (provider = {provider}, locale = '{locale}');"
            "SELECT coalesce(to_json(collversion), 'null') FROM pg_collation WHERE collname = 'tried'",
            {**login, "PGDATABASE": "libc" if provider == "libc" else "postgres"},
        )
    )


def reindex(job: dict) -> dict:
    """One database's trouble doesn't keep the others from being mended."""
    login, failures = as_operator(job["primary"]), []
    for database in json.loads(sql(job["databases"], login)):
        try:
            rebuild(job, {**login, "PGDATABASE": database})
        except Failure as failure:
            failures.append(f"in database {json.dumps(database)}: {failure}")
    if failures:
        raise Failure("; ".join(failures))
    return {}


def rebuild(job: dict, login: dict[str, str]) -> None:
    failures = []
    for relation in drop_leftovers(job, login):
        name = relation["name"]
        if relation["isTable"]:
            failures.append(f"table {name} is partitioned by ranges of text, so check and refresh it yourself")
            continue
        print(f"rebuilding index {name} of database {login['PGDATABASE']}")
        try:
            # PostgreSQL rebuilds an exclusion constraint's index only under a lock.
            sql(f"REINDEX INDEX {'' if relation['excludes'] else 'CONCURRENTLY'} {name}", login)
        except Failure as failure:
            if name in (it["name"] for it in drop_leftovers(job, login)):
                why = "its table has duplicates" if "could not create unique index" in str(failure) else failure
                failures.append(f"index {name}: {why}")
    if failures:
        raise Failure("; ".join(failures))
    sql(job["refresh"], login)


def drop_leftovers(job: dict, login: dict[str, str]) -> list[dict]:
    """A rebuild that fails leaves a half-made index behind. Returns all else that is affected."""
    affected = json.loads(sql(job["affected"], login))
    for index in (it for it in affected if it["isLeftOver"]):
        sql(f"DROP INDEX CONCURRENTLY IF EXISTS {index['name']}", login)
    return [it for it in affected if not it["isLeftOver"]]
