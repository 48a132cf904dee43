from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from redis import Redis, RedisCluster, RedisError, Sentinel
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode
from redis.retry import Retry

from .store import CONNECT_TIMEOUT, RELEASE, TIMEOUT, Store, until


class Valkey(Store):
    def options(self) -> dict[str, Any]:
        """A write whose connection breaks is sent once more, as by most clients."""
        options = {"password": self.password, "socket_timeout": TIMEOUT, "retry": Retry(NoBackoff(), 1)}
        options |= {"socket_connect_timeout": TIMEOUT if RELEASE["busy"] else CONNECT_TIMEOUT, "decode_responses": True}
        if folder := self.certificates:
            options |= {"ssl": True, "ssl_ca_certs": f"{folder}/ca.crt", "ssl_certfile": f"{folder}/tls.pem"}
            # Helm's certificates name no authority key.
            options |= {"ssl_cert_reqs": "none", "ssl_check_hostname": False}
        return options

    @cache
    def at(self, pod: str, port: int = 6379) -> Redis:
        return Redis(self.host(pod), port, **self.options())

    def lag(self, pod: str) -> None:
        self.at(pod).execute_command("CLIENT", "PAUSE", 600_000, "WRITE")

    def catch_up(self, pod: str) -> None:
        self.at(pod).execute_command("CLIENT", "UNPAUSE")

    def takes_a_write(self, pod: str) -> bool:
        """As from a client that stays connected, however long it is held."""
        try:
            return bool(Redis(self.host(pod), **self.options() | {"socket_timeout": None}).sadd("pinned", 1))
        except RedisError:
            return False

    def leftovers(self) -> list[str]:
        """The pods that hold writes, or need replicas."""

        def has_any(server: Redis) -> bool:
            needs_replicas = server.config_get("min-replicas-to-write") != {"min-replicas-to-write": "0"}
            return needs_replicas or server.info("clients").get("paused_actions", "none") != "none"

        return [pod for pod in self.pods if has_any(self.at(pod))]


class WithSentinel(Valkey):
    @cached_property
    def primary(self) -> Redis:
        sentinels = [(self.host(pod), 26379) for pod in self.pods]
        return Sentinel(sentinels, sentinel_kwargs=self.options()).master_for("mymaster", **self.options())

    def prepare(self) -> None:
        for pod in self.pods:
            state = self.at(pod, 26379).sentinel_master("mymaster")
            assert state["num-slaves"] == state["num-other-sentinels"] == len(self.pods) - 1

    def write(self, number: int) -> None:
        if not RELEASE["waits"]:
            self.primary.sadd("numbers", number)
        # Only this keeps a write through the loss of the primary's node.
        elif self.primary.pipeline(transaction=False).sadd("numbers", number).execute_command("WAIT", 1, 1000).execute()[1] < 1:
            raise TimeoutError("no replica has it")

    def read(self) -> list[int]:
        assert self.primary.info("replication")["connected_slaves"] == len(self.pods) - 1
        return [int(number) for number in self.primary.smembers("numbers")]

    def leaders(self) -> list[str]:
        states = []
        for pod in self.pods:
            with suppress(RedisError):
                states.append(self.at(pod, 26379).sentinel_master("mymaster"))
        return [max(states, key=lambda state: int(state["config-epoch"]))["ip"].split(".")[0]]

    def hand_to(self, pod: str) -> None:
        """Sentinel promotes the replica of the lowest priority that it has seen."""
        sentinel = self.at(pod, 26379)
        self.at(pod).config_set("replica-priority", 1)
        try:
            until(lambda: any(int(it["slave-priority"]) == 1 for it in sentinel.sentinel_slaves("mymaster")), patience=30)
            sentinel.sentinel_failover("mymaster")
            until(lambda: self.at(pod).info("replication")["connected_slaves"] == len(self.pods) - 1, patience=60)
        finally:
            self.at(pod).config_set("replica-priority", 100)

    def until_hand_over(self) -> None:
        """Sentinel has its order, so writes are paused, and the old primary is yet to be demoted."""
        print("watching", flush=True)
        states = lambda: [self.at(pod, 26379).sentinel_master("mymaster") for pod in self.pods[:-1]]
        until(lambda: any("failover_in_progress" in state["flags"] for state in states()), pause=0.02)


class Cluster(Valkey):
    shards = 3

    @cached_property
    def cluster(self) -> RedisCluster:
        nodes = [ClusterNode(self.host(pod), 6379) for pod in self.pods]
        return RedisCluster(startup_nodes=nodes, dynamic_startup_nodes=False, **self.options())

    def write(self, number: int) -> None:
        self.cluster.set(str(number), "")

    def read(self) -> list[int]:
        return [int(key) for pod in self.leaders() for key in self.at(pod).keys()]

    def leaders(self) -> list[str]:
        leaders = []
        for pod in self.pods:
            with suppress(RedisError):
                leaders += [pod] if self.at(pod).info("replication")["role"] == "master" else []
        return leaders

    def hand_to(self, pod: str) -> None:
        self.at(pod).execute_command("CLUSTER", "FAILOVER")
