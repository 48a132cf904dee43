from pika import BlockingConnection, ConnectionParameters, PlainCredentials
from pika.adapters.blocking_connection import BlockingChannel

from .store import Store


class RabbitMq(Store):
    """One quorum queue, with publisher confirms."""

    writers = 1
    channel: BlockingChannel | None = None

    def open(self) -> BlockingChannel:
        if not (self.channel and self.channel.is_open):
            login = PlainCredentials("user", self.password)
            self.channel = BlockingConnection([ConnectionParameters(self.host(pod), credentials=login) for pod in self.pods]).channel()
            self.channel.confirm_delivery()
        return self.channel

    def prepare(self) -> None:
        self.open().queue_declare("numbers", durable=True, arguments={"x-queue-type": "quorum"})

    def write(self, number: int) -> None:
        self.open().basic_publish("", "numbers", str(number), mandatory=True)

    def read(self) -> list[int]:
        numbers = []
        while body := self.open().basic_get("numbers", auto_ack=True)[2]:
            numbers.append(int(body))
        return numbers

    def leaders(self) -> list[str]:
        """Each queue has its own."""
        return []

    def hand_to(self, pod: str) -> None:
        raise NotImplementedError
