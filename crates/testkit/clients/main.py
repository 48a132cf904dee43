"""A user of one release of lab/examples/stores, through that store's own client library.

usage: main.py COMMAND [ARGUMENT...]    The release is described by STORE in the environment, in JSON.
"""

import json
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

from stores import STORES
from stores.store import Store, until

BETWEEN_LOOKS = 0.25
# Valkey's library would read all the public authorities for each connection.
os.environ["SSL_CERT_FILE"] = os.devnull


def emit(**event: object) -> None:
    sys.stdout.write(json.dumps(event) + "\n")
    sys.stdout.flush()


def write(store: Store, first: int, pause: float) -> None:
    """Prints how each write went and each change of leader, until it is killed.

    Writes begin on time, like those of many users. One writer would send none during an outage, and so miss most of it.
    """

    def watch() -> None:
        known = None
        while True:
            with suppress(Exception):
                leaders = store.leaders()
                if len(leaders) == store.shards and leaders != known:
                    emit(leaders=(known := leaders))
            time.sleep(BETWEEN_LOOKS)

    def attempt(number: int) -> None:
        try:
            store.write(number)
            emit(acknowledged=number, at=time.monotonic())
        except Exception as error:
            emit(failed=number, at=time.monotonic(), why=repr(error)[:200])

    threading.Thread(target=watch, daemon=True).start()
    attempt(first)
    with ThreadPoolExecutor(store.writers) as writers:
        for number in count(first + 1):
            writers.submit(attempt, number)
            time.sleep(pause)


def main(command: str, *arguments: str) -> None:
    store = STORES[Store.kind]()
    if command == "write":
        write(store, int(arguments[0]), float(arguments[1]))
    # Whatever else is asked is tried until the store is up to it.
    print(json.dumps(until(lambda: [getattr(store, command.replace("-", "_"))(*arguments)])[0]))


main(*sys.argv[1:])
