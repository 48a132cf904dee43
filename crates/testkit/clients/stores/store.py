"""What the clients of all stores have in common."""

import json
import os
import ssl
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from contextlib import suppress
from http.client import HTTPConnection, HTTPSConnection
from select import select
from typing import Any, Callable

RELEASE: dict[str, Any] = json.loads(os.environ["STORE"])
PATIENCE = 300
# How long a write may take, and how long it takes to find that a pod is gone.
TIMEOUT = 5.0
CONNECT_TIMEOUT = 0.2


def until[T](attempt: Callable[[], T], patience: float = PATIENCE, pause: float = 0.25) -> T:
    """Tries until the result is true."""
    deadline = time.monotonic() + patience
    while True:
        try:
            if result := attempt():
                return result
            failure: Exception = TimeoutError()
        except Exception as error:
            failure = error
        if time.monotonic() > deadline:
            raise failure
        time.sleep(pause)


class Store(ABC):
    kind: str = RELEASE["store"]
    password: str = RELEASE["password"]
    # A folder with ca.crt and the client's certificate, under TLS.
    certificates: str | None = RELEASE["certificates"]
    pods: list[str] = [f"{RELEASE['name']}-{ordinal}" for ordinal in range(RELEASE["pods"])]
    shards = 1
    # How many writes may be under way.
    writers = 8 if RELEASE["busy"] else 512

    def host(self, pod: str) -> str:
        return f"{pod}.{RELEASE['name']}.{RELEASE['namespace']}.svc"

    @abstractmethod
    def write(self, number: int) -> None:
        """Returns once the store has acknowledged it."""

    @abstractmethod
    def read(self) -> list[int]:
        """All that was written."""

    @abstractmethod
    def leaders(self) -> list[str]:
        """The pods that lead, sorted."""

    @abstractmethod
    def hand_to(self, pod: str) -> None:
        """Tries once to make this pod a leader."""

    def prepare(self) -> None:
        self.write(0)

    def lead_last(self) -> None:
        for pod in self.pods[-self.shards :]:
            while pod not in self.leaders():
                before = self.leaders()
                self.hand_to(pod)
                until(lambda: len(now := self.leaders()) == self.shards and now != before, patience=15)

    def until_hand_over(self) -> None:
        """Returns as early in a hand-over as it can be seen."""
        before = until(self.leaders)
        print("watching", flush=True)
        until(lambda: self.leaders() != before, pause=0.02)


class HttpStore(Store):
    """Like a load balancer, it passes over a pod that takes no connection, and that is no failed write."""

    port: int
    timeout = TIMEOUT

    def __init__(self) -> None:
        self.context = ssl.create_default_context(cafile=f"{self.certificates}/ca.crt") if self.certificates else None
        if self.context:
            # Helm's certificates name no authority key.
            self.context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        self.favourite = self.pods[0]
        # By host. On a busy machine, a handshake for each request would take more CPU than the store does.
        self.idle: dict[str, list[HTTPConnection]] = defaultdict(list)

    def connect(self, pod: str) -> HTTPConnection:
        address = (self.host(pod), self.port)
        with suppress(IndexError):
            while connection := self.idle[address[0]].pop():
                has_closed, _, _ = select([connection.sock], [], [], 0)
                if not has_closed:
                    return connection
                connection.close()
        connection = HTTPSConnection(*address, context=self.context) if self.context else HTTPConnection(*address)
        connection.timeout = TIMEOUT if RELEASE["busy"] else CONNECT_TIMEOUT
        connection.connect()
        connection.sock.settimeout(self.timeout)
        return connection

    def send(self, pod: str, method: str, path: str, body: Any = None, **headers: str) -> tuple[int, Any]:
        return self.exchange(self.connect(pod), method, path, body, headers)

    def send_to_any(self, method: str, path: str, body: Any = None, **headers: str) -> tuple[int, Any]:
        start = self.pods.index(self.favourite)
        for pod in self.pods[start:] + self.pods[:start]:
            try:
                connection = self.connect(pod)
            except OSError:
                continue
            status, reply = self.exchange(connection, method, path, body, headers)
            if status == 307:
                # As Vault's own client does, once.
                status, reply = self.send(reply.split("//")[1].split(".")[0], method, path, body, **headers)
            if status == 503 and "sealed" in str(reply):
                continue
            has_failed = status >= 500 or status == 307
            self.favourite = self.pods[(self.pods.index(pod) + has_failed) % len(self.pods)]
            return status, reply
        raise ConnectionError("no pod takes a connection")

    def exchange(
        self, connection: HTTPConnection, method: str, path: str, body: Any, headers: dict[str, str]
    ) -> tuple[int, Any]:
        try:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            text = response.read()
        except Exception:
            connection.close()
            raise
        if RELEASE["busy"] and connection.sock:
            self.idle[connection.host].append(connection)
        else:
            connection.close()
        return response.status, json.loads(text) if text.startswith(b"{") else response.getheader("Location")

    def leaders(self) -> list[str]:
        leaders = []
        for pod in self.pods:
            with suppress(Exception):
                leaders += [pod] if self.leads(pod) else []
        return leaders

    @abstractmethod
    def leads(self, pod: str) -> bool: ...


def succeeded(response: tuple[int, Any]) -> Any:
    status, reply = response
    if status >= 300:
        raise RuntimeError(f"{status} {reply}")
    return reply
