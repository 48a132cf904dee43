from importlib import import_module
from typing import Callable

from .store import Store


def lazily(module: str, name: str) -> Callable[[], Store]:
    """Each library takes a while to import."""
    return lambda: getattr(import_module(f".{module}", __name__), name)()


STORES: dict[str, Callable[[], Store]] = {
    "valkey": lazily("valkey", "WithSentinel"),
    "redis": lazily("valkey", "WithSentinel"),
    "valkey-cluster": lazily("valkey", "Cluster"),
    "mongodb": lazily("mongodb", "MongoDb"),
    "etcd": lazily("etcd", "Etcd"),
    "vault": lazily("vault", "Vault"),
    "rabbitmq": lazily("rabbitmq", "RabbitMq"),
}
