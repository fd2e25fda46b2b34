"""The picture on ~/reconstruction."""

from array import array
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from sensor_msgs.msg import Image

from acci_deploy import Policy, Step
from acci_deploy.readings.unexplained import ErrorMap


def image_message(rgb: np.ndarray, stamp: Any, frame_id: str) -> Any:
    height, width = rgb.shape[:2]
    message = Image(height=height, width=width, encoding="rgb8", step=3 * width)
    message.header.stamp, message.header.frame_id = stamp, frame_id
    message.data = array("B", rgb.tobytes())  # Any other sequence is checked byte by byte.
    return message


class Reconstructions:
    """Draws on a thread of its own, and skips steps while it is busy, so that no command waits for it."""

    def __init__(self, node: Any, policy: Policy) -> None:
        self._node, self._policy = node, policy
        self._publisher = node.create_publisher(Image, "~/reconstruction", 1)
        self._thread = ThreadPoolExecutor(1)
        self._errors = ErrorMap(window=max(1, policy.manifest.control_rate_hz / 2))
        # Opening the decoder holds the GIL for longer than a control period.
        typical = np.array(policy.manifest.reference.latent_mean)
        self._drawing: Future = self._thread.submit(policy.reconstruct, typical)
        self._drawing.result()

    def offer(self, step: Step, header: Any) -> None:
        if self._drawing.done() and self._publisher.get_subscription_count():
            if error := self._drawing.exception():
                self._node.get_logger().warning(f"No reconstruction: {error}", throttle_duration_sec=10)
            self._drawing = self._thread.submit(self._draw, step, header)

    def close(self) -> None:
        self._thread.shutdown()
        self._node.destroy_publisher(self._publisher)

    def _draw(self, step: Step, header: Any) -> None:
        drawn = self._policy.reconstruct(step.latent)
        self._errors.add(step.frame, drawn)
        panels = np.hstack([step.frame, drawn, self._errors.picture()])
        self._publisher.publish(image_message(panels, header.stamp, header.frame_id))
