"""pg_upgrade: rehearsed on a copy of the schema while the cluster runs, and then run on the primary's data."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import server
import volumes
from dump import LOCAL, without_superuser
from server import Server, initdb
from shell import DATA, Failure, as_operator, identifier, run, sql

NEXT = volumes.ROOT / "next/data"
LAYOUT = """SELECT json_build_object(
    'encoding', pg_encoding_to_char(encoding), 'collate', datcollate, 'ctype', datctype,
    'checksums', current_setting('data_checksums') = 'on', 'segment', bytes_per_wal_segment >> 20,
    'prepared', (SELECT count(*) FROM pg_prepared_xacts)
) FROM pg_database, pg_control_init() WHERE datname = 'template0'"""


def tools(job: dict) -> tuple[Path, Path]:
    """The folders of the old version's programs and of the new one's."""
    if not re.search(rf"\(PostgreSQL\) {job['to']}\D", run("postgres", "--version")):
        raise Failure(f"the first postgres on the image's path is not version {job['to']}")
    folders = Path(f"/usr/lib/postgresql/{job['version']}/bin"), Path(f"/usr/pgsql-{job['version']}/bin")
    old = next((folder for folder in folders if (folder / "postgres").exists()), None)
    if old is None:
        raise Failure(f"the image needs PostgreSQL {job['version']} too, in {folders[0]} or {folders[1]}")
    return old, Path(shutil.which("postgres")).resolve().parent


def like(layout: dict, version: int) -> list[str]:
    """initdb's options for a database that is laid out like another."""
    checksums = ["--data-checksums"] if layout["checksums"] else ["--no-data-checksums"] if version >= 18 else []
    locale = [f"--encoding={layout['encoding']}", f"--lc-collate={layout['collate']}", f"--lc-ctype={layout['ctype']}"]
    return [*checksums, *locale, f"--wal-segsize={layout['segment']}"]


def rehearse(job: dict) -> dict:
    old, new = tools(job)
    run("patroni", "--version")
    login = as_operator(job["primary"])
    layout = json.loads(sql(LAYOUT, login))
    if layout["prepared"]:
        raise Failure("pg_upgrade refuses prepared transactions; end those in pg_prepared_xacts")
    print("copying the schema")
    leave_out = ["--no-role-passwords", "--no-tablespaces", "--no-subscriptions"]
    schema = run(old / "pg_dumpall", "--schema-only", *leave_out, env=login)
    initdb(DATA, *like(layout, job["version"]), tools=old)
    with Server(DATA, {**job["parameters"], "fsync": "off", "archive_mode": "off"}, old):
        try:
            run(old / "psql", "-Xq", "-v", "ON_ERROR_STOP=1", env=LOCAL, input=without_superuser(schema))
        except Failure as failure:
            raise Failure(f"the new image cannot load what `pg_dumpall --schema-only` gives: {failure}") from None
    print("upgrading the copy")
    initdb(NEXT, *like(layout, job["to"]))
    pg_upgrade(job, old, new, "--no-sync")
    print("starting it with the cluster's settings")
    with Server(NEXT, {**job["allParameters"], **server.ALONE, "archive_mode": "off"}):
        if job["hasBackups"]:
            paths = [f"--pg1-path={NEXT}", "--pg1-socket-path=/tmp", "--repo1-path=/tmp/repo", "--lock-path=/tmp/lock"]
            logs = ["--log-level-file=off", "--log-level-console=off", "--log-level-stderr=error"]
            run("pgbackrest", "stanza-create", "--no-config", "--stanza=db", *paths, *logs)
    return {}


def replace(job: dict) -> dict:
    old, new = tools(job)
    volumes.discard_next()
    DATA.chmod(0o700)
    # A primary that was demoted as the members stopped is a standby, which pg_upgrade refuses.
    volumes.remove(DATA / "standby.signal")
    with Server(DATA, job["parameters"], old):
        layout = json.loads(sql(LAYOUT))
    has_wal_volume = volumes.WAL.exists()
    initdb(NEXT, *like(layout, job["to"]), *([f"--waldir={volumes.WAL}/next/data"] if has_wal_volume else []))
    print("running pg_upgrade")
    pg_upgrade(job, old, new)
    shutil.copy(DATA / "postgresql.auto.conf", NEXT)
    database = identifier(NEXT)
    if has_wal_volume:
        (NEXT / "pg_wal").unlink()
        (NEXT / "pg_wal").symlink_to(volumes.WAL / "data")
    volumes.mark(NEXT.parent / "lineage", job["lineage"])
    return {"database": database}


def analyze(job: dict) -> dict:
    """Rough statistics come first, as clients are back already."""
    only = ["--missing-stats-only"] if job["version"] >= 18 else []
    run("vacuumdb", "--all", "--analyze-in-stages", *only, env=as_operator(job["primary"]))
    return {}


def pg_upgrade(job: dict, old: Path, new: Path, *more: str) -> None:
    def options(parameters: dict[str, str]) -> str:
        return shlex.join(server.options({**job["parameters"], **parameters}))

    folders = ["--old-bindir", old, "--new-bindir", new, "--old-datadir", DATA, "--new-datadir", NEXT]
    servers = ["--old-options", options({}), "--new-options", options({"archive_mode": "off"})]
    ports = ["--old-port=5432", "--new-port=5432", "--socketdir=/tmp", "--username=postgres"]
    command = [new / "pg_upgrade", "--link", *folders, *servers, *ports, *more]
    env = {**os.environ, "LC_MESSAGES": "C"}
    ended = subprocess.run(command, cwd="/tmp", env=env, capture_output=True, text=True, errors="replace")
    if ended.returncode:
        raise Failure("pg_upgrade: " + explain(ended.stdout + ended.stderr))


def explain(output: str) -> str:
    """Its last words, and what it has put in a file that goes with the pod."""
    lines = [line.strip() for line in output.splitlines()]
    last_success = max((number for number, line in enumerate(lines) if line.endswith(" ok")), default=-1)
    filler = "/", "-", "Failure, exiting", "Consult the last few lines", "the probable cause"
    said = [line for line in lines[last_success + 1 :] if not line.startswith(filler)]
    lists = [path.read_text(errors="replace") for path in NEXT.glob("pg_upgrade_output.d/*/*.txt")]
    logs = (path.read_text(errors="replace") for path in NEXT.glob("pg_upgrade_output.d/*/log/*.log"))
    errors = [line for log in logs for line in log.splitlines() if "ERROR:" in line or "FATAL:" in line]
    return " ".join(f"{' '.join(said)[:380]} {' '.join(lists or errors[:1])}".split())
