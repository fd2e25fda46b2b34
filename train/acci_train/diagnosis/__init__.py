"""Says which factor failed to transfer: fits the simulator to a recording, and prices what differs."""

from pathlib import Path

import pydantic_core

from acci_deploy import Policy
from acci_deploy.staging import staged
from acci_train.diagnosis.examination import MATERIAL_SHARE, examine
from acci_train.diagnosis.findings import Diagnosis
from acci_train.diagnosis.footage import Source
from acci_train.diagnosis.report import render_report

__all__ = ["Diagnosis", "Source", "diagnose"]

OUTPUTS = FINDINGS, REPORT = "diagnosis.json", "report.html"


def diagnose(
    source: Source, policy: Policy, out: Path, material_share: float = MATERIAL_SHARE, overwrite: bool = False
) -> Diagnosis:
    """Write `OUTPUTS` into the folder `out`."""
    with staged(out, OUTPUTS, overwrite) as scratch:
        examination = examine(source, policy, material_share)
        (scratch / FINDINGS).write_bytes(pydantic_core.to_json(examination.diagnosis, indent=2) + b"\n")
        (scratch / REPORT).write_text(render_report(examination, source.path.name), encoding="utf-8")
    return examination.diagnosis
