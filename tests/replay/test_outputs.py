import csv
import os
import re
import shutil

import numpy as np
import pytest
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from acci_deploy.bundle import seal
from acci_deploy.errors import UserError
from acci_deploy.manifest import Manifest, Performance
from acci_deploy.recordings import read_frames
from acci_deploy.replay import pictures as picture_sampling
from acci_deploy.replay.report.charts import line_chart
from acci_deploy.replay.run import replay
from acci_deploy.replay.scene import Scene


def test_steps_csv_has_the_actions_and_the_named_latents(camera_bag, replayed, pictures, policy):
    (row,) = replayed(camera_bag(pictures[:1])).rows
    names = [slot.name for slot in policy.manifest.slots]
    assert list(row) == ["stamp_ns", "action_0", *names]
    assert row["stamp_ns"] == "1700000000123456789"
    assert np.array_equal(np.float32([row[name] for name in names]), policy.step(pictures[0]).latent)


def test_the_mcap_is_indexed_and_describes_its_own_messages(camera_bag, replayed, pictures, policy):
    result = replayed(camera_bag(pictures[:6]))
    path = result.out / "replay.mcap"
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        assert reader.get_header().profile == "ros2"
        assert list(reader.get_summary().statistics.channel_message_counts.values()) == [6] * 4
    with AnyReader([path]) as reader:
        last = {c.topic: reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()}
    assert last["/replay/action"].data[0] == result.actions[-1]
    latent = last["/replay/latent"]
    assert latent.position == pytest.approx([float(result.rows[-1][name]) for name in latent.name])
    step = policy.step(pictures[0])
    for topic, expected in {"frame": step.frame, "reconstruction": policy.reconstruct(step.latent)}.items():
        assert (
            np.abs(next(read_frames(path, f"/replay/{topic}/compressed")) - expected.astype(int)).mean() < 4
        )


def test_the_report_stands_alone_and_names_stay_text(camera_bag, replayed, pictures):
    page = replayed(camera_bag(pictures[:3], "a&b <i>.mcap", topic="/<b>cam</b>")).page
    assert "a&amp;b &lt;i&gt;.mcap" in page
    assert "/&lt;b&gt;cam" in page
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page))


def test_the_bundles_names_and_its_warning_reach_the_files_as_text(
    camera_bag, pictures, example_bundle, tmp_path
):
    bundle = shutil.copytree(example_bundle, tmp_path / "bundle")
    text = (bundle / "manifest.json").read_text().replace("camera.roll", "\\r=SUM(1,2)</script><b>")
    failed = Performance(mean_return=-9, episodes=1, solved_return=200)
    seal(bundle, Manifest.model_validate_json(text).model_copy(update={"performance": failed}))
    bag = camera_bag(pictures[:2]).rename(tmp_path / os.fsdecode(b"caf\xe9.mcap"))
    assert "did not learn" in replay(bag, bundle, tmp_path).bundle_warning
    with (tmp_path / "steps.csv").open(newline="") as file:
        assert "' =SUM(1,2)</script><b>" in next(csv.reader(file))
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "=SUM(1,2)&lt;/script&gt;&lt;b&gt;" in page
    assert "</script><b>" not in page
    assert "did not learn" in page


def test_a_long_recordings_pictures_are_sampled_evenly(camera_bag, replayed, pictures, monkeypatch):
    monkeypatch.setattr(picture_sampling, "MOST_SNAPSHOTS", 8)
    steps = [int(step) for step in re.findall(r'"step": (\d+)', replayed(camera_bag(pictures)).page)]
    assert 4 <= len(steps) <= 8
    assert steps == list(range(0, 60, steps[1]))


def test_a_long_chart_stays_small_and_keeps_a_spike():
    values = np.zeros(100_000)
    values[54_321] = 1
    path = line_chart("", "", np.arange(100_000) / 25, {"line": values}, 4000).lines["line"]
    assert len(path) < 25_000
    assert len(set(re.findall(r" (\d+)", path))) == 2


def test_a_band_is_one_closed_shape_inside_the_scale():
    line, low, high = np.array([[1, 1, 1], [0, np.nan, 0], [2, 2, 4]], float)
    chart = line_chart("", "", np.arange(3), {"line": line}, 2, x_unit="", bands={"line": (low, high)})
    assert chart.bands == {"line": "M0.0 946L1000.0 946L1000.0 54L0.0 500Z"}
    assert chart.time_ticks[-1] == ("2", 1000)


@pytest.mark.parametrize(
    ("over", "verdict"), [(0, "trained"), (8, "trained"), (35, "mixed"), (90, "untrained")]
)
@pytest.mark.parametrize("bad", [1e3, np.nan])
def test_the_scene_is_judged_by_the_share_of_misfits(policy, over, verdict, bad):
    misfits = np.array([bad] * over + [0] * (100 - over))
    latents = np.tile(policy.manifest.reference.latent_mean, (100, 1))
    assert Scene.judge(misfits, latents, policy.manifest).verdict == verdict


def test_the_command_replaces_only_its_own_files_and_only_if_asked(
    robot_acci, camera_bag, pictures, example_bundle, tmp_path
):
    out = tmp_path / "my replay"
    out.mkdir()
    for name in ("report.html", "notes.txt"):
        (out / name).write_text("mine")
    arguments = "replay", camera_bag(pictures[:3]), "--bundle", example_bundle, "--out", out
    assert "--overwrite" in robot_acci(*arguments, fails=True).stderr
    assert (out / "report.html").read_text() == "mine"
    assert "Replayed 3 of 3 frames from /cam/image" in robot_acci(*arguments, "--overwrite").stdout
    names = {path.name for path in out.iterdir()}
    assert names == {"notes.txt", "replay.mcap", "report.html", "steps.csv", "summary.json"}
    with pytest.raises(UserError, match="its own replay"):
        replay(out / "replay.mcap", example_bundle, out, overwrite=True)
