import signal
from array import array

import cv2
import numpy as np
import pytest

from acci_deploy import Policy
from acci_deploy.live.settings import LiveSettings
from acci_deploy.readings.unexplained import ErrorMap

pytest.importorskip("rclpy", reason="see scripts/setup-ros.sh")

from geometry_msgs.msg import TwistStamped
from rcl_interfaces.msg import Parameter, ParameterType, ParameterValue
from rcl_interfaces.srv import DescribeParameters, SetParameters
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState


def own_actions(bundle, frames):
    policy = Policy.load(bundle)
    return [policy.step(rgb).action[0] for rgb in frames]


def test_it_starts_disarmed_shows_its_work_and_drives_once_armed(ros, swing, example_bundle):
    ros.listen("/acci_policy/latent", JointState)
    ros.listen("/acci_policy/reconstruction", Image)
    ros.start_policy()
    assert "Nothing publishes" in ros.status("camera")["message"]
    ros.camera()
    records = ros.show(swing[:10])
    assert [(record.index, record.reset) for record in records] == [(i, i == 0) for i in range(10)]
    assert records[-1].stamp_ns == ros.stamp_ns

    policy = Policy.load(example_bundle)
    latent = ros.until(lambda: ros.messages("/acci_policy/latent"))[0]
    first = policy.step(swing[0])
    assert latent.name == [slot.name for slot in policy.manifest.slots]
    assert list(latent.position) == first.latent.tolist()
    picture = ros.until(lambda: ros.messages("/acci_policy/reconstruction"))[0]
    seen, drawn, difference = np.hsplit(np.reshape(picture.data, (64, 192, 3)), 3)
    assert np.array_equal(seen, first.frame)
    assert np.array_equal(drawn, policy.reconstruct(first.latent))
    errors = ErrorMap()
    errors.add(seen, drawn)
    assert np.array_equal(difference, errors.picture())
    ros.until_status("camera", "frames used", "10")
    assert abs(float(ros.status("camera.roll")["reading"])) < 2
    assert set(ros.commands()) == {0}

    assert ros.trigger("reset").success and ros.trigger("arm").success
    assert ros.show(swing[:10])[0].reset
    ros.until(lambda: list(filter(None, ros.commands())) == own_actions(example_bundle, swing[:10]))
    assert ros.trigger("disarm").success
    ros.until_safe()

    names = list(LiveSettings.model_fields)
    described = ros.call(
        "/acci_policy/describe_parameters", DescribeParameters, DescribeParameters.Request(names=names)
    )
    assert len([descriptor for descriptor in described.descriptors if descriptor.description]) == len(names)
    cap = Parameter(
        name="max_action", value=ParameterValue(type=ParameterType.PARAMETER_DOUBLE, double_value=1.0)
    )
    (result,) = ros.call(
        "/acci_policy/set_parameters", SetParameters, SetParameters.Request(parameters=[cap])
    ).results
    assert not result.successful and "read once" in result.reason


def test_compressed_best_effort_frames_with_a_latched_calibration(ros, swing, example_bundle):
    ros.advertise("/camera_info", CameraInfo, latched=True)
    focal = 64 / np.tan(np.radians(22.5))
    ros.publish(
        "/camera_info", CameraInfo(width=192, height=192, k=[focal, 0, 95.5, 0, focal, 95.5, 0, 0, 1.0])
    )
    ros.start_policy(command=TwistStamped, command_type="TwistStamped", max_action=50, scale=-0.1)
    ros.camera("/image/compressed", CompressedImage, reliable=False)

    def compressed(rgb):
        wide = np.pad(rgb[..., ::-1], ((32, 32), (32, 32), (0, 0)))
        return ros.stamped(
            CompressedImage(format="png", data=array("B", cv2.imencode(".png", wide)[1].tobytes()))
        )

    ros.stream_until(
        lambda: ros.status("calibration")["message"] == "From camera_info", lambda: compressed(swing[0])
    )
    ros.until(lambda: ros.status("camera")["level"] == 2)  # Every frame so far has been answered.
    assert ros.trigger("reset").success and ros.trigger("arm").success
    own, applied = ros.show([compressed(swing[0])])[0].action
    assert own == pytest.approx(own_actions(example_bundle, swing[:1])[0], abs=15)
    assert applied == np.clip(own, -50, 50)
    ros.until(lambda: ros.messages(ros.command_topic, -1)[0].twist.linear.x == -0.1 * applied)


def test_bad_frames_are_counted_and_the_node_carries_on(ros, swing):
    ros.start_policy(command=JointState, command_type="JointState", armed=True)
    ros.camera()
    bad = [
        Image(),
        Image(height=480, width=640, step=1920, encoding="rgb8", data=array("B", bytes(30))),
        Image(height=2, width=2, step=4, encoding="16UC1", data=array("B", bytes(8))),
        Image(height=2, width=2, step=6, encoding="hsv", data=array("B", bytes(12))),
    ]
    for count, message in enumerate(bad, 1):
        ros.publish("/image", ros.stamped(message))
        ros.until_status("camera", "frames unreadable", str(count))

    def names_the_encoding():
        # The status tells of the last second, which on a busy machine may hold no frame.
        ros.publish("/image", ros.stamped(bad[-1]))
        return "'hsv'" in ros.status("camera")["message"]

    ros.until(names_the_encoding, pause=0.1)
    own, _ = ros.show(swing[:1])[0].action
    command = ros.until(lambda: [m for m in ros.messages(ros.command_topic) if m.effort[0]])[0]
    assert (command.name, list(command.effort)) == (["slide"], [own])


def test_frames_that_waited_are_skipped_for_the_newest(ros, swing):
    ros.start_policy()
    ros.camera()
    ros.show(swing[:1])
    ros.signal("policy_node", signal.SIGSTOP)
    for rgb in swing[1:7]:
        ros.publish("/image", ros.image(rgb))
    ros.signal("policy_node", signal.SIGCONT)
    status = ros.until_status("camera", "frames received", "7")
    assert int(status["frames used"]) + int(status["frames overtaken"]) == 7
    assert status["frames lost"] == "0"
    last = ros.until(lambda: ros.messages("/acci_policy/step", int(status["frames used"]) - 1))[0]
    assert last.data[2:4].tolist() == list(divmod(ros.stamp_ns, 10**9))


def test_large_reliable_frames_all_arrive_and_best_effort_losses_name_their_cure(ros, swing):
    ros.start_policy()
    ros.camera()
    large = [cv2.resize(rgb, (1280, 720)) for rgb in swing[:4]]
    assert len(ros.show(large)) == 4
    assert ros.until_status("camera", "frames received", "4")["frames lost"] == "0"

    # The harness has the default transport, whose memory a stopped reader cannot drain.
    ros.withdraw("/image")
    ros.camera(reliable=False)
    ros.stream_until_step(swing[0])
    ros.signal("policy_node", signal.SIGSTOP)
    for rgb in large:
        ros.publish("/image", ros.image(rgb))
    ros.signal("policy_node", signal.SIGCONT)
    ros.stream_until(lambda: "so far" in ros.status("camera")["message"], lambda: ros.image(swing[0]))
    assert "fastdds.xml" in ros.status("camera")["message"]


@pytest.mark.parametrize(
    "parameters, words",
    [
        ({"bundle": "''"}, "No bundle was given"),
        ({"max_acton": 30}, "Did you mean max_action?"),
        ({"calibration": "missing.yaml"}, "missing.yaml"),
        ({"use_sim_time": 1}, "use_sim_time"),
    ],
)
def test_a_bad_configuration_ends_it_with_the_reason(ros, example_bundle, parameters, words):
    ros.start_node("policy_node", {"bundle": example_bundle} | parameters)
    assert ros.exit_code("policy_node") == 1
    assert words in ros.log("policy_node")


@pytest.mark.parametrize("simulator, reliable", [("pybullet", False), ("mujoco", True)])
def test_it_drives_the_simulated_robot(ros, example_bundle, simulator, reliable):
    ros.listen("/acci_sim/joint_states", JointState)
    parameters = {"simulator": simulator, "reliable": reliable, "shifts": "camera.rate=30 camera.roll=4"}
    ros.start_node("sim_node", {"bundle": example_bundle} | parameters)
    ros.start_policy()
    ros.until_status("calibration", "message", "From camera_info")
    assert float(ros.status("camera.roll")["reading"]) == pytest.approx(4, abs=1.5)
    assert abs(ros.until(lambda: ros.messages("/acci_sim/joint_states", -1))[0].position[0]) < 0.05
    assert ros.trigger("arm").success
    ros.until(lambda: abs(ros.messages("/acci_sim/joint_states", -1)[0].position[0]) > 0.1)
    ros.signal("sim_node", signal.SIGINT)
    assert ros.exit_code("sim_node") == 0
