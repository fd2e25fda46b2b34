"""What `controllable split` writes: the masks, a summary and a page of examples."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

from acci_deploy.frames.stamps import SECOND_NS
from acci_deploy.recordings.writer import encode_jpeg
from acci_deploy.replay.report.charts import line_chart
from acci_deploy.replay.report.page import jpeg_url, render_page
from acci_train.controllable.split.clip import Clip
from acci_train.controllable.split.splitting import Split

MASKS, SUMMARY, REPORT = OUTPUTS = "masks.npz", "split.json", "report.html"
EXAMPLES = 6


def verdict(split: Split) -> str:
    robot, other = (
        f"{mask.mean():.1%} of the picture" for mask in (split.controllable, split.uncontrollable)
    )
    if not split.bodies:
        return "Nothing that moves was found in view."
    if not split.controllable.any():
        return (
            f"Nothing in view was seen to follow the commands, so the {other} that moves may include the "
            "robot. Check the command topic, or record stronger and more varied commands."
        )
    if not split.uncontrollable.any():
        return f"The commands move {robot}, and nothing else is moving."
    return f"The commands move {robot}. Something else is moving in view, over {other}."


def write_split(folder: Path, bag: Path, clip: Clip, split: Split) -> None:
    masks = {"controllable": split.controllable, "uncontrollable": split.uncontrollable}
    np.savez_compressed(
        folder / MASKS,
        stamp_ns=clip.stamps_ns,
        background=split.background,
        controllable=split.controllable,
        uncontrollable=split.uncontrollable,
    )
    summary = {
        "verdict": verdict(split),
        "frames": len(clip.frames),
        **{f"{name}_share": float(mask.mean()) for name, mask in masks.items()},
        "bodies": [asdict(body) for body in split.bodies],
        "notes": clip.notes,
    }
    (folder / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n")

    shown = np.linspace(0, len(clip.frames) - 1, 2 * EXAMPLES + 1).astype(int)[1::2]
    frames = clip.frames[shown]
    rows = {"Camera": frames} | {
        label: np.where(mask[shown, ..., None], frames, 96 + split.background // 8)
        for label, mask in zip(("What the commands move", "What moves by itself"), masks.values())
    }
    seconds = (clip.stamps_ns - clip.stamps_ns.min()) / SECOND_NS
    shares = {name: 100 * mask.mean((1, 2)) for name, mask in masks.items()}
    page = render_page(
        Path(__file__).with_name("report.html"),
        bag=bag.name,
        summary=summary,
        is_alone=split.controllable.any() and not split.uncontrollable.any(),
        rows={
            label: [jpeg_url(encode_jpeg(rgb, 95, full_chroma=True)) for rgb in row]
            for label, row in rows.items()
        },
        shares=line_chart("Share of the picture", "%", seconds, shares, float(seconds.max())),
    )
    (folder / REPORT).write_text(page, encoding="utf-8")
