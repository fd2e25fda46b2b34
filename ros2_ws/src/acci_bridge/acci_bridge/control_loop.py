"""The thread that answers frames while the node is active."""

import time
from threading import Lock
from typing import Any

from acci_bridge.clock import ArrivalClock
from acci_bridge.feed import Delivery, Feed
from acci_bridge.outputs import Outputs
from acci_bridge.process import start_thread
from acci_bridge.reporter import Reporter
from acci_deploy.frames import UnreadableFrame, header_stamp_ns
from acci_deploy.frames.stamps import SECOND_NS
from acci_deploy.live.health import Health
from acci_deploy.live.pilot import Pilot
from acci_deploy.recordings.messages import CAMERA_INFO, IMAGE, JOINT_STATE
from acci_deploy.safety import Fault


class ControlLoop:
    """Whatever is not the command itself is done just after one, when the next frame is furthest off."""

    def __init__(self, node: Any, pilot: Pilot, outputs: Outputs, armed: bool) -> None:
        self._ros_clock, self._clock = node.get_clock(), ArrivalClock(node)
        self._pilot, self._outputs, self._health = pilot, outputs, Health(pilot)
        self._frames = Feed(node, "image", IMAGE)
        self._infos = Feed(node, "camera_info", CAMERA_INFO) if pilot.lens else None
        self._joints = Feed(node, "joint_states", JOINT_STATE) if pilot.manifest.measured_joints else None
        self._feeds = [feed for feed in (self._frames, self._infos, self._joints) if feed]
        self._lock = Lock()
        self._running, self._calibrated = True, False
        self._stepped_ns = self._sent_ns = self._report_ns = 0  # In steady time.
        self._reporter = Reporter(self._health, outputs)
        pilot.reset()
        if armed:
            pilot.arm(self._clock.now_ns())
        self._thread = start_thread(self._run)

    def arm(self) -> Fault | None:
        with self._lock:
            return self._pilot.arm(self._clock.now_ns())

    def disarm(self, trip: Fault | None = None) -> None:
        with self._lock:
            self._take_joint_states(self._clock.now_ns())
            self._pilot.guard.disarm(trip)
            self._outputs.send_safe()

    def reset(self) -> None:
        with self._lock:
            self._pilot.reset()

    def stop(self, reason: str) -> None:
        self.disarm(Fault("stopped", reason))
        self._running = False
        self._thread.join()
        self._reporter.announce()
        for feed in self._feeds:
            feed.close()

    def _run(self) -> None:
        guard, timeout_ns = self._pilot.guard, 0
        while self._running:
            self._frames.wait(timeout_ns)
            with self._lock:
                woke_ns, now_ns, was_driving = time.monotonic_ns(), self._clock.now_ns(), guard.driving
                self._take_joint_states(now_ns)
                self._answer(woke_ns, now_ns)
                guard.tick(now_ns)
                self._keep_safe(woke_ns, was_driving)
                self._outputs.beat()
                self._keep_house(woke_ns, now_ns)
                timeout_ns = self._patience_ns(woke_ns)

    def _answer(self, woke_ns: int, now_ns: int) -> None:
        deliveries, traffic = self._frames.take_all(), self._health.traffic
        if not deliveries:
            return
        if self._infos and not self._calibrated:
            if self._infos.publishers and not traffic.totals["received"]:
                self._infos.wait(self._pilot.period_ns // 2)  # Drivers send it just after the frame.
            self._take_camera_info()
        self._act(deliveries[-1], woke_ns, now_ns)
        for delivery in deliveries:
            traffic.arrived(now_ns, delivery.sequence, delivery.sent_ns)
        for _ in deliveries[:-1]:
            traffic.dropped("overtaken", now_ns)

    def _act(self, delivery: Delivery, woke_ns: int, now_ns: int) -> None:
        try:
            if (message := self._frames.read(delivery)) is None:
                raise UnreadableFrame("the message is damaged")
            turn = self._pilot.offer(message, now_ns)
        except Exception as error:  # No frame may end the process. If none is usable, the guard trips.
            self._health.traffic.dropped("unreadable", now_ns, str(error))
            return
        if turn is None:
            self._health.traffic.dropped("thinned", now_ns)
            return
        self._outputs.send_command()
        latency_ns = time.monotonic_ns() - woke_ns
        age_ns = self._ros_clock.now().nanoseconds - header_stamp_ns(message)
        self._stepped_ns = self._sent_ns = woke_ns
        self._health.traffic.used(now_ns, latency_ns, age_ns)
        self._health.add(turn)
        self._outputs.describe(turn)

    def _keep_safe(self, woke_ns: int, was_driving: bool) -> None:
        """Repeat the safe action while no frame does, as a drive may have missed it or have a timeout."""
        guard, period_ns = self._pilot.guard, self._pilot.period_ns
        if self._stepped_ns == woke_ns or (guard.driving and not self._clock.paused):
            return
        silent = woke_ns - self._stepped_ns >= 2 * period_ns and woke_ns - self._sent_ns >= period_ns
        if silent or (was_driving and not guard.driving):
            self._outputs.send_safe()
            self._sent_ns = woke_ns

    def _keep_house(self, woke_ns: int, now_ns: int) -> None:
        due = woke_ns >= self._report_ns
        if due or woke_ns - self._stepped_ns > 2 * self._pilot.period_ns:
            for feed in self._feeds:
                feed.follow_publishers()
        if due:
            self._take_camera_info()
            self._report_ns = max(self._report_ns, woke_ns - SECOND_NS // 2) + SECOND_NS
            self._reporter.report(now_ns, self._frames.topic, self._frames.publishers)
        self._reporter.announce()

    def _patience_ns(self, woke_ns: int) -> int:
        """How long to wait for a frame. After a step, so long that the wait seldom ends as one comes."""
        guard, period_ns = self._pilot.guard, self._pilot.period_ns
        idle_ns = 3 * period_ns // 2 if self._stepped_ns == woke_ns else period_ns
        if not guard.armed:
            return idle_ns
        return int(min(idle_ns, max(guard.wait_ns(self._clock.now_ns()), period_ns // 10)))

    def _take_joint_states(self, now_ns: int) -> None:
        if self._joints:
            for message in filter(None, map(self._joints.read, self._joints.take_all())):
                self._pilot.joints.add(message, now_ns)
            self._pilot.measure(now_ns)

    def _take_camera_info(self) -> None:
        if self._infos:
            for info in filter(None, map(self._infos.read, self._infos.take_all())):
                self._pilot.use_camera_info(info, self._frames.topic)
                self._calibrated = True
