# The policy node's parameters, at their defaults. Copy this file and pass it as params_file:=FILE.
# Launch arguments take precedence. An unknown name is an error.
/**:
  ros__parameters:
    # The bundle's folder.
    bundle: ""
    # Where the networks run: cpu, cuda, auto for the faster of them, or one of ONNX Runtime's own names.
    provider: auto

    # A camera calibration file, used in place of camera_info.
    calibration: ""
    # With false and no calibration file, frames are only cropped to their centre.
    use_camera_info: true

    # With true, the motor moves as soon as a good frame arrives. With false, call ~/arm.
    armed: false
    # A policy whose bundle says that it did not learn its task can be armed only with true.
    allow_unlearned: false
    # How far a command may lie from the safe action, in SI units. Start low, such as 30.0 N.
    # For a position servo that is how far its target may lead its measured or last position.
    # This and `scale` take one value, or a list with one for each action. The bundle's limits always hold.
    # ROS takes a list only if its numbers all have a point, or none has: [30.0, 2.5].
    # Both are commented out, since ROS would not let a list from `-p` replace a single value given here.
    # max_action: .inf
    # The drive's units for each SI unit: 0.04 if 12 V give 300 N. Negative if the drive runs the other way.
    # scale: 1.0
    # The message on ~/command: Float64MultiArray, TwistStamped or JointState.
    command_type: Float64MultiArray
    # The frame in the header of a TwistStamped or JointState.
    frame_id: ""

    # The guard trips after this many control periods without a usable frame or a fresh encoder position,
    stall_periods: 3.0
    # and when frames come to arrive this many periods later than they did.
    late_periods: 2.5
    # It also trips when a joint lingers within this share of its travel from an end stop.
    limit_margin: 0.08

    # With true, arming plays a small timed motion in place of the policy, and then disarms.
    probe: false
    # Its largest command, as a share of the action's limit.
    probe_share: 0.1
    probe_seconds: 7.0
