import pytest

from acci_deploy import Policy
from acci_deploy.recordings.writer import write_bag
from acci_train.diagnosis.fit.robot import fit_robot
from acci_train.diagnosis.footage import Source, read_footage
from acci_train.diagnosis.measurements import Survey
from acci_train.episode import run_episode
from acci_train.rigs import open_rig, parse_shifts

START_NS = 10**9


@pytest.fixture
def recorded(task, example_bundle, tmp_path):
    """Writes a PyBullet bag. `spoil` changes each frame before the policy or the recorder gets it."""

    def record(
        shifts="", steps=75, spoil=lambda frame: frame, commands=True, answer_ns=0, name="robot.mcap", seed=0
    ):
        policy, path = Policy.load(example_bundle), tmp_path / name
        with (
            open_rig(task, "pybullet", parse_shifts(shifts.split(), task), seed=seed) as rig,
            write_bag(path) as bag,
        ):

            def write(shot):
                stamp_ns = START_NS + shot.stamp_ns
                bag.write("/camera/image_raw", stamp_ns, bag.image(stamp_ns, spoil(shot.frame)))
                if commands and shot.action is not None:
                    bag.write("/acci_policy/command", stamp_ns + answer_ns, bag.floats(shot.action))

            run_episode(lambda frame: policy.step(spoil(frame)).action, rig, steps, write)
        return path

    return record


@pytest.fixture
def measured(task, example_bundle):
    """A bag's measurements by name, without the cost of pricing them."""

    def measure(bag):
        policy = Policy.load(example_bundle)
        footage = read_footage(Source(bag), policy, 20)
        return Survey(task, policy.manifest, footage, fit_robot(footage, task, policy)).measurements

    return measure
