# Swing a rotary pendulum up and balance it, clear of its arm's end stops.
name: furuta
model: furuta.xml
# From a little above, so that the arm shows while it points at the camera.
camera: {position: [0, -1.33, 0.48], look_at: [0, 0, -0.1], fovy_deg: 45}
control_rate_hz: 25
episode_steps: 250
solved_return: 190  # Each missed catch costs about 17 of 217. This allows one.
training_scale: 1.35

joints:
  turn: {start: 0, start_spread: 0.03, typical_speed: 3}
  swing: {start: 3.141592653589793, start_spread: 0.02, typical_speed: 6}

reward:
  - {term: upright, joint: swing}

shaping:
  # The cosine is flat at the top, and pays a pendulum that spins through it or drifts away nearly as well.
  - {term: distance, between: [tip, top], within: 0.25}
  - {term: speed, joint: swing, weight: 0.002}
  # With the arm to one side, the camera sees the swing edge on.
  - {term: joint_target, joint: turn, target: 0, weight: 0.3}
  - {term: off_limits, joint: turn, margin: 0.6, weight: 2}
  - {term: smoothness, weight: 0.03}

factors:
  camera.horizontal: [-0.09, 0.09]   # m
  camera.vertical: [-0.09, 0.09]     # m
  camera.distance: [-0.18, 0.18]     # m
  camera.roll: [-7, 7]               # degrees
  foot.color: [0, 1]
  column.color: [0, 1]
  arm.color: [0, 1]
  pendulum.color: [0, 1]
  backdrop: [0, 1]
  backdrop.clutter: [0, 1]
  light: [0.35, 1.25]
  sensor.noise: [0, 14]              # grey levels on a 128-pixel frame
  sensor.blur: [0, 1.1]              # pixels of the 64-pixel frame
  control.delay: [0, 1.25]           # control steps
  motor.gain: [0.7, 1.15]
