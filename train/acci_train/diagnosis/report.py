"""`report.html`: the verdict, the ranking, the recording beside the fit, and each factor on its range."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from acci_deploy.recordings.writer import encode_jpeg
from acci_deploy.replay.report.charts import Chart, line_chart
from acci_deploy.replay.report.page import jpeg_url, render_page
from acci_train.diagnosis import wording
from acci_train.diagnosis.blunders import RATE, reorient
from acci_train.diagnosis.examination import Examination
from acci_train.diagnosis.findings import Finding
from acci_train.diagnosis.fit.dynamics import unwrapped

MOMENTS, ZOOM = 5, 3
COVER_OUTLINE, MOTION_OUTLINE = (255, 0, 255), (255, 160, 0)


def render_report(examination: Examination, name: str) -> str:
    diagnosis, fit = examination.diagnosis, examination.fit
    brightest = float(np.quantile(fit.frames.max((1, 2, 3)), 0.9))
    brightening = round(200 / max(brightest, 2)) if brightest < 60 else 1
    return render_page(
        Path(__file__).with_name("diagnosis.html"),
        name=name,
        diagnosis=diagnosis,
        wording=wording,
        ranked=[finding for finding in diagnosis.factors if finding.differs],
        most_lost=max(1e-9, *(finding.return_lost for finding in diagnosis.factors)),
        moments=_moments(examination, brightening),
        brightening=brightening,
        is_covered=fit.picture.scene.hidden.any(),
        has_motion=fit.is_found and fit.moving.any(),
        scales=[(finding, _scale(finding)) for finding in diagnosis.factors if finding.trained],
        charts=_charts(examination) if fit.is_found else [],
    )


def _moments(examination: Examination, brightening: int) -> list[dict[str, str]]:
    footage, fit, scene = examination.footage, examination.fit, examination.fit.picture.scene
    count, moments = len(fit.frames), []

    def url(picture: np.ndarray, *outlines: tuple[np.ndarray, tuple[int, int, int]]) -> str:
        large = (picture * float(brightening)).clip(0, 255).astype(np.uint8).repeat(ZOOM, 0).repeat(ZOOM, 1)
        for mask, color in outlines:
            mask = reorient(mask, fit.orientation, False).astype(np.uint8).repeat(ZOOM, 0).repeat(ZOOM, 1)
            cv2.drawContours(
                large, cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0], -1, color
            )
        return jpeg_url(encode_jpeg(large, 90, full_chroma=True))

    for step in np.unique(np.linspace(0, count - 1, MOMENTS).round().astype(int)):
        frame, drawn = footage.frames[step], reorient(scene.paint(fit.layers[step]), fit.orientation)
        outlines = [(scene.hidden, COVER_OUTLINE), (fit.moving[step], MOTION_OUTLINE)] * fit.is_found
        moments.append(
            {
                "time": f"{footage.seconds[step]:.1f} s",
                "Recording": url(frame, *outlines),
                "Fitted simulator": url(drawn),
                "Difference": url(2 * np.abs(frame - drawn)),
                "Policy's reconstruction": url(examination.policy.reconstruct(footage.steps[step].latent)),
            }
        )
    return moments


def _scale(finding: Finding) -> dict[str, Any] | None:
    """The trained range and the value with its uncertainty, as per cents of a bar."""
    if finding.trained is None or finding.value is None or finding.unit == "rgb" or finding.name == RATE:
        return None
    doubt = finding.uncertainty or 0
    marks = np.array([*finding.trained, finding.value - doubt, finding.value, finding.value + doubt])
    low, high, least, value, most = 4 + 92 * (marks - marks.min()) / (np.ptp(marks) + 1e-9)
    return {"low": low, "high": high, "least": least, "value": value, "most": most}


def _charts(examination: Examination) -> list[Chart]:
    task, footage = examination.task, examination.footage
    seconds = footage.seconds - footage.seconds[0]
    path = unwrapped(task, examination.fit.poses)
    charts = [
        line_chart(joint.name, joint.unit, seconds, {"tracked": positions}, seconds[-1])
        for joint, positions in zip(task.joints, path.T)
    ]
    if commands := footage.commands:
        issued = commands.seconds - footage.seconds[0]
        within = (issued >= 0) & (issued <= seconds[-1])
        charts += [
            line_chart(action.name, action.unit, issued[within], {"commanded": values[within]}, seconds[-1])
            for action, values in zip(task.actions, commands.values.T)
        ]
    return charts
