import json
import os
import shutil

import pytest

from acci_deploy import Policy
from acci_deploy.bundle import Bundle, seal
from acci_deploy.errors import UserError
from acci_deploy.manifest import Performance


@pytest.fixture
def bundle(example_bundle, tmp_path):
    return shutil.copytree(example_bundle, tmp_path / "my bundle")


@pytest.mark.parametrize(
    "name", ["encoder.onnx", "actor.onnx", "decoder.onnx", "task/task.yaml", "manifest.json"]
)
def test_a_cut_or_missing_file_is_named(bundle, name):
    (bundle / name).write_bytes((bundle / name).read_bytes()[:300])
    with pytest.raises(UserError, match=f"{name} is damaged"):
        Policy.load(bundle)
    (bundle / name).unlink()
    with pytest.raises(UserError, match=name):
        Policy.load(bundle)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda manifest: manifest.update(format_version=99, novelty=1), "Upgrade robot-acci"),
        (lambda manifest: manifest.pop("history"), "history: missing"),
        (lambda manifest: manifest["files"].update({"../secret": "0"}), "outside the bundle"),
        (lambda manifest: manifest["files"].pop("actor.onnx"), "actor.onnx is damaged"),
        (lambda manifest: manifest["actions"][0].update(safe=500), "safe value 500"),
        (lambda manifest: manifest["history"].update(frames=3), "does not describe"),
        (lambda manifest: manifest["camera"].update(width=32), "does not describe"),
        (lambda manifest: manifest["slots"].append(manifest["slots"][0]), "does not describe"),
        (lambda manifest: manifest["joints"][0].update(slots=[99]), "slot 99"),
        (lambda manifest: manifest["reference"]["scene"].update(trust_slot=98), "slot 98"),
        (lambda manifest: manifest["reference"]["meters"][0].update(signal="x"), "no slot"),
        (lambda manifest: manifest["files"].pop("task/task.yaml"), "task.yaml is damaged"),
    ],
)
def test_a_wrong_manifest_is_refused(bundle, edit, message):
    manifest = json.loads((bundle / "manifest.json").read_text())
    edit(manifest)
    (bundle / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(UserError, match=message):
        Policy.load(bundle)


def test_a_run_folder_points_to_its_bundle(bundle):
    bundle.rename(bundle.with_name("bundle"))
    with pytest.raises(UserError, match="is a run"):
        Policy.load(bundle.parent)


@pytest.mark.parametrize("name", ["actor.onnx", "task"])
def test_a_link_may_not_leave_the_bundle(bundle, name):
    (bundle / name).symlink_to((bundle / name).rename(bundle.parent / name))
    with pytest.raises(UserError, match="leads outside the bundle"):
        Policy.load(bundle)


def test_a_bundle_opens_through_links_to_itself_or_to_all_its_files(bundle, tmp_path):
    (tmp_path / "latest").symlink_to(bundle)
    shutil.copytree(bundle, tmp_path / "installed", copy_function=os.symlink)
    assert Bundle.open(tmp_path / "latest").manifest == Bundle.open(tmp_path / "installed").manifest


@pytest.mark.parametrize(
    ("text", "message"), [("[" * 100_000, "damaged"), (" " * (5 << 20), "limit")], ids=len
)
def test_a_manifest_beyond_the_limits_is_refused(bundle, text, message):
    (bundle / "manifest.json").write_text(text)
    with pytest.raises(UserError, match=message):
        Policy.load(bundle)


@pytest.mark.parametrize(("mean_return", "flagged"), [(-31.0, True), (200.0, False)])
def test_a_policy_that_did_not_learn_is_flagged_when_loaded(bundle, caplog, mean_return, flagged):
    performance = Performance(mean_return=mean_return, episodes=3, solved_return=200)
    seal(bundle, Bundle.open(bundle).manifest.model_copy(update={"performance": performance}))
    assert bool(Policy.load(bundle).manifest.warning) == flagged
    assert ("did not learn its task: at export it returned -31.0" in caplog.text) == flagged
