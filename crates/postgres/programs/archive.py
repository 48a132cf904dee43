"""The commands with which a member writes its archive, or follows another cluster's."""

from __future__ import annotations

import fcntl
import hashlib
import os
import time
from pathlib import Path

from repository import Catalog, Repository
from shell import STATE, Failure, identifier, read_json, settings, write_json

FOLLOWED = STATE / "followed.json"
KUBERNETES_AUTHORITY = Path("/var/run/secrets/kubernetes.io/serviceaccount/ca.crt")
PATIENCE = 15


class Taken(Failure):
    """The archive is another cluster's."""


def site() -> str:
    """Tells one Kubernetes cluster from another, which may have a resource of the same name."""
    return hashlib.sha256(KUBERNETES_AUTHORITY.read_bytes()).hexdigest()[:16]


def claim(repository: Repository, cluster: dict) -> Catalog:
    """Makes sure that the archive is this cluster's, and leaves a mark by which `push` knows."""
    repository.state.mkdir(parents=True, exist_ok=True)
    with open(repository.state / "claiming", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        repository.check_sources()
        repository.check_options()
        database, catalog = identifier(), repository.catalog(PATIENCE)
        if catalog is None or catalog.database == cluster.get("upgradedFrom") != database:
            repository.run("stanza-upgrade" if catalog else "stanza-create", timeout=4 * PATIENCE)
            catalog = repository.catalog(PATIENCE)
        objection = foreign(repository, catalog, database, cluster)
        if objection:
            (repository.state / "claimed").unlink(missing_ok=True)
            raise Taken(f"{repository.name} {objection}")
        (repository.state / "claimed").touch()
        return catalog


def foreign(repository: Repository, catalog: Catalog, database: str, cluster: dict) -> str | None:
    elsewhere = f"give this cluster a {repository.name}-path of its own"
    if catalog.database != database:
        return f"holds another database, and is left alone; restore from it, or {elsewhere}"
    # A copy has its source's identifier, so the newest backup says whose turn it is.
    newest = next(reversed(catalog.all_backups), None)
    if newest is None or not repository.is_shared or cluster.get("takeOver") == newest.label:
        return None
    name, uid, its_site = (newest.annotations.get("trueup-" + key) for key in ("cluster", "uid", "site"))
    if uid == cluster["uid"] or (name, its_site) == (cluster["name"], site()):
        return None
    owner = f"a cluster {name} elsewhere" if name == cluster["name"] else f"cluster {name}" if name else "another tool"
    command = cluster["takeOverCommand"] + newest.label
    return f"was last written by {owner}, and is left alone; {elsewhere}, or if that is gone for good, run `{command}`"


def push(path: str) -> None:
    """PostgreSQL keeps the file until every repository has it. One that fails doesn't keep it from the others."""
    cluster = settings()
    failures = [push_to(Repository(spec), path, cluster) for spec in cluster["repos"] if spec["isOwn"]]
    if any(failures):
        raise Failure("; ".join(filter(None, failures)))


def push_to(repository: Repository, path: str, cluster: dict) -> str | None:
    """Returns why it failed."""
    name, written, news = os.path.basename(path), os.stat(path).st_mtime, {}
    try:
        if not (repository.state / "claimed").exists():
            claim(repository, cluster)
        output = repository.run("archive-push", os.path.abspath(path))
        if len(name) == 24:
            # Past archive-push-queue-max, pgBackRest reports as archived what it has dropped.
            news = {"segment": name, **({} if "dropped WAL" in output else {"until": int(written)})}
        failure = None
    except Failure as error:
        failure = str(error)
    record = read_json(repository.state / "pushed.json")
    # The agent may be ahead of PostgreSQL.
    record.update({key: max(value, record.get(key, value)) for key, value in news.items()}, failure=failure)
    write_json(repository.state / "pushed.json", {**record, "at": time.time()})
    return failure


def follow(name: str, path: str) -> int:
    """A standby cluster outlasts an unreachable repository, and can be promoted without it."""
    (spec,) = (spec for spec in settings()["repos"] if not spec["isOwn"])
    if not Repository(spec).get(name, path):
        return 1
    if len(name) == 24 and name > read_json(FOLLOWED).get("segment", ""):
        write_json(FOLLOWED, {"segment": name, "at": time.time()})
    return 0
