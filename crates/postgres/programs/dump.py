"""Copying another server's roles and databases into a new one, with pg_dump."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import volumes
from server import Server, initdb
from shell import DATA, Failure, first_error, identifier, run, sql

SOURCE = Path("/etc/trueup/source")
LOCAL = {"PGHOST": "/tmp", "PGUSER": "postgres", "PGDATABASE": "postgres"}
DATABASES = """SELECT to_json(ARRAY(SELECT datname FROM pg_database WHERE datallowconn AND NOT datistemplate
    AND datname <> 'postgres' AND has_database_privilege(oid, 'CONNECT') ORDER BY 1))"""


def source() -> dict[str, str]:
    """How to log in, as libpq's environment."""
    keys = {"host": "PGHOST", "port": "PGPORT", "user": "PGUSER", "password": "PGPASSWORD", "sslmode": "PGSSLMODE"}
    login = {name: (SOURCE / key).read_text().rstrip("\r\n") for key, name in keys.items() if (SOURCE / key).exists()}
    if not login.keys() >= {"PGHOST", "PGUSER", "PGPASSWORD"}:
        raise Failure("the source's Secret needs host, user and password")
    authority = SOURCE / "ca.crt"
    trust = {"PGSSLMODE": "verify-full", "PGSSLROOTCERT": str(authority)} if authority.exists() else {}
    return {"PGSSLMODE": "require", "PGCONNECT_TIMEOUT": "15", **trust, **login}


def copy(job: dict) -> dict:
    login = {**source(), "PGDATABASE": next(iter(job["databases"]), "postgres")}
    try:
        databases = json.loads(sql(DATABASES, login))
    except Failure as failure:
        raise Failure(f"the source: {failure}", is_transient="FATAL" not in str(failure)) from None
    for path in [volumes.ROOT / "lineage", *(root / "data" for root in volumes.roots())]:
        volumes.remove(path)
    wal = [f"--waldir={volumes.WAL}/data"] if volumes.WAL.exists() else []
    initdb(DATA, "--data-checksums", "--encoding=UTF8", *wal)
    with Server(DATA, {**job["parameters"], "fsync": "off", "archive_mode": "off"}) as server:
        copy_roles(login)
        for database in job["databases"] or databases:
            print("copying database", json.dumps(database))
            create = [] if database == "postgres" else ["--create"]
            load = ["pg_restore", "--dbname=postgres", "--exit-on-error", "--no-tablespaces", *create]
            dump = ["pg_dump", "--format=custom", "--compress=0", "--no-subscriptions"]
            pipe(dump, {**login, "PGDATABASE": database}, load)
        print("gathering statistics")
        run("vacuumdb", "--all", "--analyze-only", env=LOCAL)
        server.make_roles()
    volumes.mark(volumes.ROOT / "lineage", job["lineage"])
    return {"database": identifier()}


def copy_roles(login: dict[str, str]) -> None:
    print("copying roles")
    dump = ["pg_dumpall", "--roles-only", "--database", login["PGDATABASE"]]
    try:
        roles = run(*dump, env=login)
    except Failure:
        # Only a superuser can read the verifiers.
        roles = run(*dump, "--no-role-passwords", env=login)
    # A hosted service's grants and settings may mean nothing here, so errors are passed over.
    run("psql", "-Xq", env=LOCAL, input=without_superuser(roles))


def without_superuser(script: str) -> str:
    """
    >>> without_superuser("CREATE ROLE postgres;\\nALTER ROLE postgres WITH NOSUPERUSER;\\nCREATE ROLE postgres2;")
    '\\n\\nCREATE ROLE postgres2;'
    """
    return re.sub(r"^(CREATE ROLE postgres|ALTER ROLE postgres WITH .*);$", "", script, flags=re.MULTILINE)


def pipe(dump: list[str], login: dict[str, str], load: list[str]) -> None:
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        dumping = subprocess.Popen(dump, env={**os.environ, **login}, stdout=subprocess.PIPE, stderr=errors)
        try:
            run(*load, env=LOCAL, stdin=dumping.stdout)
        finally:
            dumping.stdout.close()
            # A dump that fails is the cause of a load that fails, and one that is cut off is its effect.
            if dumping.wait() > 0:
                errors.seek(0)
                raise Failure(first_error(errors.read()))
