from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from acci_deploy.bundle import Bundle, seal
from acci_deploy.live.pilot import Pilot
from acci_deploy.live.settings import LiveSettings
from acci_deploy.manifest import Manifest

PERIOD_NS = 40_000_000
# The camera's clock is years from the robot's.
STAMP_NS, ARRIVAL_NS = 1_400_000_000 * 10**9, 5 * 10**9


@pytest.fixture(scope="session")
def task(example_bundle):
    from acci_train.tasks import load_task

    return load_task(example_bundle / "task" / "task.yaml")


def image(rgb, stamp_ns):
    sec, nanosec = divmod(stamp_ns, 10**9)
    return SimpleNamespace(
        header=SimpleNamespace(stamp=SimpleNamespace(sec=sec, nanosec=nanosec), frame_id="camera"),
        height=rgb.shape[0],
        width=rgb.shape[1],
        encoding="rgb8",
        is_bigendian=0,
        step=3 * rgb.shape[1],
        data=np.ascontiguousarray(rgb).tobytes(),
    )


class Bench:
    """A pilot under a camera whose stamps and arrivals a test controls."""

    image = staticmethod(image)

    def __init__(self, pilot):
        self.pilot, self.guard = pilot, pilot.guard
        self.stamp_ns, self.now_ns = STAMP_NS, ARRIVAL_NS

    def show(self, rgb, by_stamp=PERIOD_NS, by_arrival=PERIOD_NS):
        self.stamp_ns += by_stamp
        self.now_ns += by_arrival
        return self.pilot.offer(image(rgb, self.stamp_ns), self.now_ns)

    def tell(self, later_ns=PERIOD_NS, **positions):
        """Joint positions, stamped as the next frame will be."""
        header = image(np.zeros((1, 1, 3)), self.stamp_ns + later_ns).header
        message = SimpleNamespace(header=header, name=list(positions), position=list(positions.values()))
        self.pilot.joints.add(message, self.now_ns + PERIOD_NS)

    def commands(self, frames, **timing):
        return [turn.applied[0] for rgb in frames if (turn := self.show(rgb, **timing))]

    def frames_until_trip(self, frames, **timing):
        for number, rgb in zip(count(1), frames):
            turn = self.show(rgb, **timing)
            if self.guard.trip:
                assert turn.applied == self.guard.safe
                return number
        return np.inf

    def arm(self):
        return self.pilot.arm(self.now_ns)


@pytest.fixture
def bench(example_bundle):
    def make(armed=True, **settings):
        made = Bench(Pilot(LiveSettings(**{"bundle": str(example_bundle)} | settings)))
        if armed:
            made.arm()
        return made

    return make


@pytest.fixture
def arm_bundle(tmp_path, example_bundle):
    """Writes a bundle with no anchored slot or misfit, whose encoder reads the mean colour of two frames.

    It has a servo and a one-way motor. Its actor asks for (1.5, 2) plus a tenth of the elbow's encoder.
    """
    import onnx

    def write(encoders=("elbow",)):
        folder = tmp_path / "arm"
        (folder / "task").mkdir(parents=True)
        # Nothing on the robot's side may run this.
        (folder / "task" / "reward.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
        (folder / "task" / "task.yaml").write_text("reward: [{term: python, function: 'reward.py:reward'}]")
        reading = (
            "x = Slice(encoders, last, end, one) y = Squeeze(x, one)" if encoders else "y = Identity(zero)"
        )
        third_input = ", float[1,4,1] encoders" if encoders else ""
        graphs = {
            "encoder": """(uint8[1,2,64,64,3] frames) => (float[1,3] latent) <int64[3] axes = {1,2,3}>
                { x = Cast<to=1>(frames) latent = ReduceMean<keepdims=0>(x, axes) }""",
            "actor": f"""(float[1,4,3] latents, float[1,4,2] actions{third_input})
                => (float[1,2] action) <int64[1] last = {{3}}, int64[1] end = {{4}}, int64[1] one = {{1}},
                float zero = {{0}}, float tenth = {{0.1}}, float[1,2] wish = {{1.5, 2}}>
                {{ {reading} z = Mul(y, tenth) action = Add(wish, z) }}""",
            "decoder": """(float[1,3] latent) => (uint8[1,64,64,3] frame) <int64[4] size = {1,64,64,3}>
                { x = Expand(latent, size) frame = Cast<to=2>(x) }""",
        }
        for name, graph in graphs.items():
            model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 18]> {name} {graph}')
            onnx.save(model, folder / f"{name}.onnx")
        manifest = Bundle.open(example_bundle).manifest.model_dump()
        manifest |= {
            "history": {"frames": 4, "actions": 4, "stacked": 2},
            "actions": [
                {
                    "name": "lift",
                    "joint": "shoulder",
                    "unit": "rad",
                    "mode": "position",
                    "low": -0.5,
                    "high": 2,
                    "safe": 0,
                },
                {"name": "pull", "joint": "elbow", "unit": "N m", "low": 0, "high": 3, "safe": 0},
            ],
            "encoders": encoders,
            "joints": [],
            "slots": [{"name": f"z{index}", "unit": "1", "factor": None} for index in range(3)],
        }
        gauges = [meter for meter in manifest["reference"]["meters"] if meter["signal"].startswith("frame.")]
        manifest["reference"] |= {"scene": None, "meters": gauges}
        manifest["reference"] |= dict.fromkeys(["latent_mean", "latent_std", "slot_error"], (0, 0, 0))
        seal(folder, Manifest.model_validate(manifest))
        return folder

    yield write
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def driving(bench, swing):
    """A bench that has driven through the first 20 frames of the swing."""
    made = bench()
    assert any(made.commands(swing[:20])) and made.guard.driving
    return made
