"""The node's diagnostics."""

import math

from acci_deploy.live.pilot import Pilot, Turn
from acci_deploy.live.status import Level, Status
from acci_deploy.live.traffic import Traffic
from acci_deploy.readings import Monitor, Reading
from acci_deploy.readings.factors import numbers


class Health:
    def __init__(self, pilot: Pilot) -> None:
        self._pilot = pilot
        self.traffic = Traffic(pilot.manifest)
        self._factors = Monitor(pilot.manifest)
        self._stepped = False

    def add(self, turn: Turn) -> None:
        self._factors.add(turn.step)
        self._stepped = True

    def report(self, now_ns: int, topic: str, publishers: int) -> list[Status]:
        """Every status, safety first."""
        if not self._stepped:
            self._factors.forget()
        self._stepped = False
        manifest = self._pilot.manifest
        return [
            self.safety(),
            self.traffic.camera_status(now_ns, topic, publishers),
            self.traffic.control_status(now_ns),
            self._calibration(),
            *([self._joints(now_ns)] if manifest.measured_joints else []),
            *([Status("policy", Level.WARN, manifest.warning)] if manifest.warning else []),
            *map(_factor_status, self._factors.readings()),
        ]

    def safety(self) -> Status:
        guard = self._pilot.guard
        if guard.trip:
            state, level, message = "tripped", Level.ERROR, f"Tripped, {guard.trip}"
        elif guard.driving:
            state = "probing" if self._pilot.settings.probe else "driving"
            level, message = Level.OK, f"Armed and {state}"
        elif guard.armed:
            state, level, message = "waiting", Level.WARN, "Armed: the motor starts with the next good frame"
        elif obstacle := self._pilot.unfit or guard.fault:
            state, level, message = "disarmed", Level.WARN, f"Disarmed, {obstacle}"
        else:
            state, level, message = "disarmed", Level.OK, "Disarmed"
        values = {
            "state": state,
            "trip": guard.trip.cause if guard.trip else "",
            "fault now": guard.fault.cause if guard.fault else "",
        }
        for action, low, high in zip(self._pilot.manifest.actions, guard.low, guard.high):
            values[f"{action.name} limits ({action.unit})"] = f"{low:g} to {high:g}"
        return Status("safety", level, message, values)

    def _joints(self, now_ns: int) -> Status:
        manifest = self._pilot.manifest
        positions = dict(zip(manifest.measured_joints, self._pilot.joints.positions(now_ns).tolist()))
        values = {name: f"{position:.4g}" for name, position in positions.items()}
        if not (missing := [name for name, position in positions.items() if math.isnan(position)]):
            return Status("joints", Level.OK, "Measured", values)
        complaint = f"joint_states has no fresh position of {', '.join(missing)}"
        if set(missing) & set(manifest.encoders):
            return Status("joints", Level.ERROR, f"{complaint}, which the policy needs", values)
        return Status("joints", Level.WARN, f"{complaint}, so a stop holds the last command", values)

    def _calibration(self) -> Status:
        pilot = self._pilot
        if pilot.lens and pilot.lens.refusal:
            return Status("calibration", Level.WARN, pilot.lens.refusal)
        if missing := pilot.policy.missing_view:
            return Status(
                "calibration", Level.WARN, f"The lens misses {100 * missing:.3g}% of the trained view"
            )
        if pilot.policy.camera is None:
            return Status("calibration", Level.OK, "None: frames are cropped to their centre")
        return Status("calibration", Level.OK, f"From {pilot.settings.calibration or 'camera_info'}")


def _factor_status(reading: Reading) -> Status:
    values = {
        "reading": numbers(reading.value) or "none",
        "trained": reading.trained,
        "unit": reading.unit,
        "state": reading.state,
        "read from": reading.source,
    }
    level = Level.STALE if reading.state == "unknown" else Level.WARN if reading.alarming else Level.OK
    return Status(reading.name, level, str(reading), values)
