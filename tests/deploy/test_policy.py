import subprocess
import sys

import numpy as np
import onnxruntime
import pytest

from acci_deploy import Policy, providers
from acci_deploy.errors import UserError

HAS_CUDA_BUILD = "CUDAExecutionProvider" in onnxruntime.get_available_providers()


def frames(count=12):
    """A rough cart-pole whose cart slides right."""
    pictures = np.zeros((count, 64, 64, 3), np.uint8)
    for left, picture in enumerate(pictures, 20):
        picture[31:33, 6:58] = 30, 30, 70
        picture[32:48, left + 4 : left + 7] = 0, 140, 140
        picture[29:35, left : left + 11] = 140, 140, 0
    return pictures


def actions(policy, pictures):
    return np.array([policy.step(picture).action for picture in pictures])


def test_a_loaded_policy_is_reset_and_history_matters(example_bundle):
    policy = Policy.load(example_bundle)
    first, without_reset = actions(policy, frames()), actions(policy, frames())
    policy.reset()
    assert np.array_equal(actions(policy, frames()), first)
    assert not np.allclose(without_reset, first)
    assert first.shape == (12, 1)
    assert 30 < np.abs(first).max() <= 300


def test_past_actions_can_be_corrected(example_bundle):
    def second_action(correct):
        policy = Policy.load(example_bundle)
        policy.set_past_actions(correct(policy.step(frames()[0]).action))
        return policy.step(frames()[1]).action

    unchanged = actions(Policy.load(example_bundle), frames(2))[1]
    assert second_action(lambda own: own) == unchanged
    assert second_action(lambda own: -own) != unchanged


def test_a_larger_wider_frame_is_cropped_and_averaged(example_bundle):
    large = np.pad(
        frames().repeat(3, 1).repeat(3, 2), [(0, 0), (0, 0), (50, 50), (0, 0)], constant_values=255
    )
    assert np.array_equal(
        actions(Policy.load(example_bundle), large), actions(Policy.load(example_bundle), frames())
    )


@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_frame_gives_finite_numbers_and_a_large_misfit(example_bundle, level):
    policy = Policy.load(example_bundle)
    step = policy.step(np.full((48, 64, 3), level, np.uint8))
    assert np.isfinite([*step.action, *step.latent]).all()
    assert step.misfit > 1.5 * policy.manifest.reference.scene.misfit_median


@pytest.mark.parametrize(
    "frame", [np.zeros((64, 64), "u1"), np.zeros((64, 64, 3)), np.zeros((0, 64, 3), "u1")]
)
def test_a_frame_of_the_wrong_kind_is_refused(example_bundle, frame):
    with pytest.raises(UserError, match="uint8 RGB"):
        Policy.load(example_bundle).step(frame)


def test_a_provider_that_is_not_there_is_an_error(example_bundle):
    with pytest.raises(UserError, match="no provider QuantumExecutionProvider"):
        Policy.load(example_bundle, "QuantumExecutionProvider")


@pytest.mark.skipif(HAS_CUDA_BUILD, reason="onnxruntime-gpu is installed")
def test_cuda_without_its_wheel_names_the_cure(example_bundle):
    with pytest.raises(UserError, match="use-onnxruntime-gpu"):
        Policy.load(example_bundle, "cuda")


@pytest.mark.skipif(HAS_CUDA_BUILD, reason="onnxruntime-gpu is installed")
def test_the_default_is_the_cpu_where_cuda_is_listed_but_does_not_start(example_bundle, monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [*providers.SHORT_NAMES.values()])
    with pytest.warns(UserWarning, match="CUDA"):
        assert Policy.load(example_bundle).provider == "cpu"


@pytest.mark.skipif(not HAS_CUDA_BUILD, reason="needs onnxruntime-gpu and a GPU")
def test_the_cuda_provider_gives_the_cpu_actions(example_bundle):
    on_cpu, on_gpu = (
        actions(Policy.load(example_bundle, provider), frames()) for provider in ("cpu", "cuda")
    )
    assert on_gpu == pytest.approx(on_cpu, abs=0.5)


def test_the_robot_side_and_the_command_line_load_no_heavy_library(example_bundle):
    script = f"""
import sys
from acci_deploy.cli import build_app
build_app()
print(*{{"numpy", "pydantic"}} & sys.modules.keys(), end="")
from acci_deploy import Policy
Policy.load({str(example_bundle)!r})
print(*{{"torch", "mujoco", "pybullet"}} & sys.modules.keys(), end="")
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == ""
