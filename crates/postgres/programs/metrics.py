"""Serves a member's metrics for Prometheus. Each scrape is one query, and shows numbers and names of databases only."""

from __future__ import annotations

import json
import shutil
from http.server import BaseHTTPRequestHandler, HTTPServer

import volumes
from shell import PROGRAMS, Failure, Mounts, sql, start_again

PORT = 9187
PREFIX = "trueup_postgres_"
PER_DATABASE = "SELECT {}, datname FROM pg_stat_database WHERE datname NOT IN ('template0', 'template1')"
CLIENTS = "FROM pg_stat_activity WHERE backend_type = 'client backend'"
POSITION = "CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END"
# Name, the label of a second column, a query, and what it means.
METRICS = [
    ("in_recovery", None, "SELECT pg_is_in_recovery()::int", "1 on a replica."),
    ("connections", "state", f"SELECT count(*), state {CLIENTS} AND state IS NOT NULL GROUP BY 2", "Clients."),
    ("max_connections", None, "SELECT current_setting('max_connections')::int", "Their limit."),
    ("connections_blocked", None, f"SELECT count(*) {CLIENTS} AND wait_event_type = 'Lock'", "Those awaiting a lock."),
    (
        "oldest_transaction_seconds",
        None,
        f"SELECT coalesce(extract(epoch FROM now() - min(xact_start)), 0) {CLIENTS}",
        "The age of the oldest open transaction.",
    ),
    ("transaction_id_age", "database", "SELECT age(datfrozenxid), datname FROM pg_database", "Writes stop near 2^31."),
    ("commits_total", "database", PER_DATABASE.format("xact_commit"), "Transactions committed."),
    ("rollbacks_total", "database", PER_DATABASE.format("xact_rollback"), "Transactions rolled back."),
    ("deadlocks_total", "database", PER_DATABASE.format("deadlocks"), "Deadlocks."),
    ("blocks_read_total", "database", PER_DATABASE.format("blks_read"), "Blocks not found in shared buffers."),
    ("blocks_hit_total", "database", PER_DATABASE.format("blks_hit"), "Blocks found there."),
    ("temporary_bytes_total", "database", PER_DATABASE.format("temp_bytes"), "Bytes spilled by queries."),
    ("checksum_failures_total", "database", PER_DATABASE.format("checksum_failures"), "Damaged pages read."),
    ("wal_position_bytes", None, f"SELECT {POSITION} - '0/0'", "How far WAL is written, or replayed."),
    (
        "replica_lag_bytes",
        "replica",
        f"SELECT max(greatest({POSITION} - replay_lsn, 0)), application_name FROM pg_stat_replication GROUP BY 2",
        "WAL that a replica of this member has yet to replay.",
    ),
    (
        "slot_retained_bytes",
        "slot",
        f"SELECT greatest({POSITION} - restart_lsn, 0), slot_name FROM pg_replication_slots",
        "WAL kept for a replication slot.",
    ),
    (
        "unarchived_segments",
        None,
        "SELECT count(*) FROM pg_ls_archive_statusdir() WHERE name LIKE '%.ready'",
        "WAL files that wait to be archived.",
    ),
]
QUERY = "SET search_path = pg_catalog; SELECT json_build_array({})".format(
    ", ".join(f"(SELECT json_agg(ARRAY(SELECT value FROM json_each(to_json(it)))) FROM ({it[2]}) it)" for it in METRICS)
)


def family(name: str, label: str | None, meaning: str, rows: list[list]) -> str:
    """
    >>> print(family("x_total", "database", "Xs.", [[1, 'a"\\nb'], [None, "c"]]), end="")
    # HELP trueup_postgres_x_total Xs.
    # TYPE trueup_postgres_x_total counter
    trueup_postgres_x_total{database="a\\"\\nb"} 1
    """
    kind = "counter" if name.endswith("_total") else "gauge"
    lines = [f"# HELP {PREFIX}{name} {meaning}", f"# TYPE {PREFIX}{name} {kind}"]
    for value, *of in (row for row in rows if row[0] is not None):
        escaped = "".join(of).replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
        lines.append(f'{PREFIX}{name}{{{label}="{escaped}"}} {value}' if label else f"{PREFIX}{name} {value}")
    return "\n".join(lines) + "\n"


def page() -> str:
    try:
        answers = json.loads(sql(QUERY, timeout=8))
    except Failure:
        answers = []
    disks = [(shutil.disk_usage(root), str(root)) for root in volumes.roots()]
    families = [
        ("up", None, "1 if PostgreSQL answers.", [[int(bool(answers))]]),
        ("volume_bytes", "volume", "The size of a volume.", [[disk.total, root] for disk, root in disks]),
        ("volume_free_bytes", "volume", "The room left on it.", [[disk.free, root] for disk, root in disks]),
        *((name, label, meaning, rows or []) for (name, label, _, meaning), rows in zip(METRICS, answers)),
    ]
    return "".join(family(*it) for it in families)


class Handler(BaseHTTPRequestHandler):
    # One request is served at a time, so that scrapes take one connection of PostgreSQL's at most.
    timeout = 5

    def do_GET(self) -> None:
        body = page().encode() if self.path == "/metrics" else b""
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def serve() -> None:
    mounts, server = Mounts(PROGRAMS), HTTPServer(("", PORT), Handler)
    server.timeout = 10
    while not mounts.have_changed():
        server.handle_request()
    start_again()
