import json
import shutil

import pytest

from acci_deploy import Policy
from acci_deploy.errors import UserError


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
        (lambda manifest: manifest["slots"].pop(), "does not describe"),
        (lambda manifest: manifest["joints"][0].update(slots=[99]), "slot 99"),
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
