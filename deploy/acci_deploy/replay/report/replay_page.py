"""replay's report.html."""

from pathlib import Path
from typing import Any

import numpy as np

from acci_deploy.manifest import Joint, Manifest
from acci_deploy.readings import Monitor, Reading
from acci_deploy.readings.doubt import excess_doubt
from acci_deploy.readings.unexplained import HOTTEST_LEVELS
from acci_deploy.recordings.writer import encode_jpeg
from acci_deploy.replay.pictures import Pictures, Snapshot
from acci_deploy.replay.report.charts import Chart, line_chart
from acci_deploy.replay.report.page import jpeg_url, render_page
from acci_deploy.replay.schedule import Schedule
from acci_deploy.replay.summary import Summary


def render_replay(
    summary: Summary,
    manifest: Manifest,
    schedule: Schedule,
    rows: np.ndarray,
    monitor: Monitor,
    pictures: Pictures,
) -> str:
    return render_page(
        Path(__file__).with_name("templates") / "replay.html",
        name=Path(summary.recording).resolve().name,
        summary=summary,
        manifest=manifest,
        step_charts=_step_charts(summary, manifest, schedule, rows),
        timing_chart=_timing_chart(summary, schedule),
        moments=[_moment(snapshot, rows[snapshot.step], manifest) for snapshot in pictures.snapshots],
        bars=[_bar(reading) for reading in summary.factors],
        factor_charts=_factor_charts(summary, monitor, rows),
        error_map=jpeg_url(encode_jpeg(pictures.errors.picture(), 95, full_chroma=True)),
        hottest=HOTTEST_LEVELS,
    )


def _step_charts(summary: Summary, manifest: Manifest, schedule: Schedule, rows: np.ndarray) -> list[Chart]:
    def chart(title: str, unit: str, series: dict[str, np.ndarray], levels: dict[float, str]) -> Chart:
        return line_chart(title, unit, rows["time_ns"] / 1e9, series, summary.timing.duration_s, levels)

    charts = []
    for joint in manifest.joints:
        stops = dict.fromkeys(joint.limits or (), "end stop")
        charts.append(chart(joint.name, joint.unit, {"read from the frame": _positions(joint, rows)}, stops))
    commands = schedule.commands.answering(rows["answered_ns"])
    for index, action in enumerate(manifest.actions):
        series = {"replayed": rows["action"][:, index]}
        if summary.commands:
            series["recorded command"] = commands[:, index]
        if summary.node:
            series["the node's own action"] = rows["node_action"][:, index]
        charts.append(chart(action.name, action.unit, series, {action.low: "limit", action.high: "limit"}))
    if limits := manifest.reference.scene:
        doubt = excess_doubt(rows["misfit"], rows["latent"], manifest) + limits.doubt_limit
        series = {"that this is the trained scene": doubt}
        charts.append(chart("Doubt", "", series, {limits.doubt_limit: "unfamiliar above"}))
    return charts


def _bar(reading: Reading) -> list[float]:
    """Where the trained range starts and ends, and then each value lies, in percent of a bar."""
    points = np.array([min(reading.low), max(reading.high), *reading.value])
    return (4 + 92 * (points - points.min()) / (np.ptp(points) or 1)).round(1).tolist()


def _factor_charts(summary: Summary, monitor: Monitor, rows: np.ndarray) -> list[Chart]:
    windows, charts = monitor.over_time(), []
    seconds = rows["time_ns"][list(windows)] / 1e9
    for readings in zip(*windows.values()):
        first = readings[0]
        unknown = [np.nan] * len(first.low)
        values = np.array([unknown if reading.state == "unknown" else reading.value for reading in readings])
        series = dict(zip(["red", "green", "blue"] if len(unknown) == 3 else ["reading"], values.T))
        edges = dict.fromkeys((min(first.low), max(first.high)), "trained")
        charts.append(line_chart(first.name, first.unit, seconds, series, summary.timing.duration_s, edges))
    return charts


def _positions(joint: Joint, rows: np.ndarray) -> np.ndarray:
    positions = joint.read(rows["latent"])
    if len(joint.slots) == 2:
        # An angle that wraps would draw a line across the whole chart.
        positions[1:][np.abs(np.diff(positions)) > np.pi] = np.nan
    return positions


def _timing_chart(summary: Summary, schedule: Schedule) -> Chart:
    times = np.array(schedule.timeline.times_ns) / 1e9
    period = {1000 / summary.timing.control_rate_hz: "control period"}
    series = {"since the frame before": 1000 * np.diff(times)}
    return line_chart("Frame interval", "ms", times[1:], series, summary.timing.duration_s, period)


def _moment(snapshot: Snapshot, row: np.ndarray, manifest: Manifest) -> dict[str, Any]:
    readings = [
        *(f"{joint.name} {joint.read(row['latent']):+.2f} {joint.unit}" for joint in manifest.joints),
        *(
            f"{action.name} {value:+.3g} {action.unit}"
            for action, value in zip(manifest.actions, row["action"])
        ),
        *([f"misfit {row['misfit']:.1f}"] if manifest.reference.scene else []),
    ]
    return {
        "step": snapshot.step,
        "seconds": int(row["time_ns"]) / 1e9,
        "pictures": [
            jpeg_url(content) for content in (snapshot.camera, snapshot.seen, snapshot.reconstruction)
        ],
        "readings": " · ".join(readings),
    }
