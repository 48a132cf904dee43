"""Taking a backup of the primary. pgBackRest ends only once the archive has its last segment."""

from __future__ import annotations

from repository import Backup, Progress, Repository
from shell import Failure


def take(job: dict) -> dict:
    repository, annotations = Repository(job["repo"]), job["annotations"]

    def taken() -> Backup | None:
        catalog = repository.catalog()
        backups = catalog.backups if catalog else []
        request = annotations["trueup-request"]
        return next((it for it in backups if it.annotations.get("trueup-request") == request), None)

    # An earlier pod may have finished unseen.
    if taken() is None:
        print(f"backing up to {repository.name}")
        options = [*job["options"], *(f"--annotation={key}={value}" for key, value in annotations.items())]
        safe = ["--archive-check", "--log-level-console=detail"]
        repository.run("backup", *options, *safe, watch=Progress("backing up"))
    backup = taken()
    if backup is None:
        raise Failure(f"pgBackRest has ended, and {repository.name} does not list the backup")
    return {"backup": backup.label, "hasBadPages": backup.has_bad_pages}
