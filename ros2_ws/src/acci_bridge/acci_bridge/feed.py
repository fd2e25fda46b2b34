"""A subscription that adapts to its publisher, and is read without the executor.

The executor's bookkeeping and rclpy's copies of a frame would cost as much as the policy does. Here a message
stays in the bytes that it came in.
"""

import time
from typing import Any, NamedTuple

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState

from acci_deploy.recordings.messages import (
    CAMERA_INFO,
    COMPRESSED_IMAGE,
    IMAGE,
    JOINT_STATE,
    Topic,
    deserialize,
    typestore,
)

_CLASSES = {IMAGE: Image, COMPRESSED_IMAGE: CompressedImage, CAMERA_INFO: CameraInfo, JOINT_STATE: JointState}
# Only the newest frame is used. The others are kept so that they are not mistaken for losses in transport.
# Joint states must reach back to the frame's stamp.
_DEPTHS = {IMAGE: 8, CAMERA_INFO: 1, JOINT_STATE: 64}


class Delivery(NamedTuple):
    data: bytes
    sequence: int | None
    sent_ns: int


class _Source(NamedTuple):
    topic: str
    type: str
    reliable: bool
    latched: bool


class _HiddenFromExecutor(MutuallyExclusiveCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class Feed:
    """Images, raw or compressed, camera_info or joint states. Call `follow_publishers` now and then."""

    def __init__(self, node: Any, name: str, kind: str) -> None:
        self._node, self._kind, self._images = node, kind, kind == IMAGE
        self._name = node.resolve_topic_name(name)
        self._types = (IMAGE, COMPRESSED_IMAGE) if self._images else (kind,)
        self._wait_set = rclpy_implementation.WaitSet(1, 0, 0, 0, 0, 0, node.context.handle)
        self.publishers = 0
        for each in self._types:
            typestore("cdr").get_msgdef(each)  # Its reader is compiled on first use.
        likely = self._types[-1] if self._name.endswith("/compressed") else self._types[0]
        self._subscribe(_Source(self._name, likely, reliable=True, latched=False))

    @property
    def topic(self) -> str:
        return self._source.topic

    def follow_publishers(self) -> None:
        """A reliable subscription hears no best-effort publisher; a best-effort one loses large frames."""
        for topic in (self._name, f"{self._name}/compressed")[: 1 + self._images]:
            found = [p for p in self._node.get_publishers_info_by_topic(topic) if p.topic_type in self._types]
            self.publishers = len(found)
            if found:
                offers = [publisher.qos_profile for publisher in found]
                reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
                latched = all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
                source = _Source(topic, found[0].topic_type, reliable, latched and self._kind == CAMERA_INFO)
                if source != self._source:
                    self.close()
                    self._subscribe(source)
                return

    def wait(self, timeout_ns: int) -> None:
        self._wait_set.clear_entities()
        self._wait_set.add_subscription(self._subscription.handle)
        self._wait_set.wait(timeout_ns)

    def take_all(self) -> list[Delivery]:
        """What has arrived, oldest first."""
        handle, kind = self._subscription.handle, self._subscription.msg_type
        deliveries: list[Delivery] = []
        while len(deliveries) < _DEPTHS[self._kind] and (taken := handle.take_message(kind, True)):
            data, info = taken
            sent_ns = info.get("source_timestamp") or time.time_ns()
            deliveries.append(Delivery(data, info.get("publication_sequence_number"), sent_ns))
        return deliveries

    def read(self, delivery: Delivery) -> Any:
        """The message, or None if it is damaged."""
        return deserialize(delivery.data, self._layout)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _subscribe(self, source: _Source) -> None:
        qos = QoSProfile(
            depth=_DEPTHS[self._kind],
            reliability=ReliabilityPolicy.RELIABLE if source.reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if source.latched else DurabilityPolicy.VOLATILE,
        )
        self._source, self._layout = source, Topic(source.topic, source.type, "cdr", 0)
        self._subscription = self._node.create_subscription(
            _CLASSES[source.type],
            source.topic,
            lambda _: None,
            qos,
            callback_group=_HiddenFromExecutor(),
            raw=True,
        )
