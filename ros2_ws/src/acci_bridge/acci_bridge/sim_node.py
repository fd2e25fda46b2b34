"""`acci_sim`: a simulated robot in real time, with a camera and a forward controller."""

import math
import time
from array import array
from queue import SimpleQueue
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field, NonNegativeInt
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Float64, Float64MultiArray, Header
from std_srvs.srv import Trigger

from acci_bridge import parameters, process
from acci_bridge.pictures import image_message
from acci_calibration.limits import LONGEST_SIDE
from acci_deploy.bundle import TASK_FILE, Bundle
from acci_deploy.errors import UserError
from acci_deploy.settings import Settings

NAME = "acci_sim"
_DISCOVERY_S = 2.0
_Side = Annotated[int, Field(gt=0, le=LONGEST_SIDE)]


class SimSettings(Settings):
    bundle: str = ""
    """The bundle whose task is simulated. Without one it is the built-in cartpole."""
    simulator: str = "pybullet"
    """pybullet or mujoco."""
    shifts: Annotated[
        str, BeforeValidator(lambda value: " ".join(value) if isinstance(value, list) else value)
    ] = ""
    """FACTOR=VALUE, as many as wanted with spaces between. camera.rate=30 sets the frame rate."""
    width: _Side = 160
    """Of a frame, in pixels. The time to render one adds to the control delay."""
    height: _Side = 120
    """Of a frame, in pixels."""
    reliable: bool = True
    """Whether frames are published reliably, or best effort."""
    seed: NonNegativeInt = 0
    """For the start, the clutter and the noise."""


class SimNode(Node):
    """The rig lives on the main thread, as its OpenGL context must. Callbacks only queue what it is to do."""

    def __init__(self) -> None:
        super().__init__(NAME)
        parameters.declare(self, SimSettings)
        self._settings = parameters.read(self, SimSettings)
        self._rig = _open_rig(self._settings)
        self._inbox: SimpleQueue[tuple[np.ndarray | None, float]] = SimpleQueue()
        qos = 5 if self._settings.reliable else qos_profile_sensor_data
        self._images = self.create_publisher(Image, "image", qos)
        self._infos = self.create_publisher(CameraInfo, "camera_info", qos)
        self._joints = self.create_publisher(JointState, "~/joint_states", 10)
        self._returns = self.create_publisher(Float64, "~/return", 10)
        self.create_subscription(Float64MultiArray, "acci_policy/command", self._hear, 10)
        self.create_service(Trigger, "~/reset", self._reset)

    def work(self) -> None:
        from acci_bridge.simulation import Simulation

        self._wait_for_controller()
        simulation = Simulation(self._rig, time.monotonic(), self._announce)
        info, period = self._camera_info(), 1 / self._rig.camera_rate_hz
        due = time.monotonic()
        while not process.ending():
            time.sleep(max(0.0, due - time.monotonic()))
            while not self._inbox.empty():
                action, heard = self._inbox.get()
                if action is None:
                    simulation.reset(heard)
                else:
                    simulation.command(action, heard)
            now, stamp = time.monotonic(), self.get_clock().now().to_msg()
            due = max(due + period, now + period / 2)
            image = image_message(simulation.frame(now), stamp, "camera")
            info.header = image.header
            self._publish_joints(image.header)
            self._images.publish(image)
            self._infos.publish(info)

    def finish(self, reason: str) -> None:
        self._rig.close()

    def _wait_for_controller(self) -> None:
        """An armed policy whose first commands were lost in discovery would find the picture frozen."""
        watched_s = 0.0
        while self._inbox.empty() and watched_s < _DISCOVERY_S and not process.ending():
            # A servo gets no command until its position is known.
            self._publish_joints(Header(stamp=self.get_clock().now().to_msg()))
            time.sleep(0.01)
            watched_s += 0.01 * bool(self._images.get_subscription_count())

    def _publish_joints(self, header: Any) -> None:
        names = [joint.name for joint in self._rig.task.joints]
        self._joints.publish(JointState(header=header, name=names, position=array("d", self._rig.qpos)))

    def _hear(self, message: Any) -> None:
        count = len(self._rig.task.safe_action)
        if len(message.data) == count and all(map(math.isfinite, message.data)):
            self._inbox.put((np.array(message.data), time.monotonic()))
        else:
            self.get_logger().warning(
                f"Ignoring a command that is not {count} finite numbers.", throttle_duration_sec=5
            )

    def _reset(self, request: Any, response: Any) -> Any:
        self._inbox.put((None, time.monotonic()))
        return Trigger.Response(success=True, message="The robot is back at its start.")

    def _announce(self, total: float) -> None:
        self._returns.publish(Float64(data=total))
        self.get_logger().info(f"Return over {self._rig.task.settings.episode_steps} steps: {total:.1f}")

    def _camera_info(self) -> Any:
        from acci_train.record import rig_camera

        camera = rig_camera(self._rig)
        return CameraInfo(
            width=camera.width,
            height=camera.height,
            distortion_model=camera.distortion_model,
            d=list(camera.distortion),
            k=camera.matrix.ravel().tolist(),
            r=np.eye(3).ravel().tolist(),
            p=(camera.matrix @ np.eye(3, 4)).ravel().tolist(),
        )


def _open_rig(settings: SimSettings) -> Any:
    try:
        from acci_train.rigs import open_rig, parse_shifts
        from acci_train.tasks import load_task

        task = load_task(Bundle.open(settings.bundle).folder / TASK_FILE if settings.bundle else "cartpole")
        shifts = parse_shifts(settings.shifts.split(), task)
        return open_rig(
            task, settings.simulator, shifts, (settings.width, settings.height), seed=settings.seed
        )
    except ModuleNotFoundError as error:
        raise UserError(
            f'The simulated robot needs {error.name}: run pip install ".[train]" in robot-acci.'
        ) from None


def main() -> None:
    process.run(NAME, SimNode, SimNode.work)


if __name__ == "__main__":
    main()
