# Bring a two-link arm's tip to a target that only the picture shows, and hold it there against gravity.
name: reacher
model: reacher.xml
camera: {position: [0, -1.05, -0.13], look_at: [0, 0, -0.13], fovy_deg: 45}
control_rate_hz: 25
episode_steps: 100
solved_return: 75

joints:
  shoulder: {start: 0, start_spread: 0.04, typical_speed: 2}
  elbow: {start: 0, start_spread: 0.04, typical_speed: 2}
  target_x: {start: 0, start_spread: 0.24}
  target_z: {start: -0.22, start_spread: 0.07}

reward:
  - {term: distance, between: [tip, goal], within: 0.05}

# The reward's bell is narrow, so the plain distance leads to it.
shaping:
  - {term: distance, between: [tip, goal], weight: 4}
  - {term: off_limits, joint: shoulder, margin: 0.5}
  - {term: off_limits, joint: elbow, margin: 0.45}
  - {term: smoothness, weight: 0.05}

factors:
  camera.horizontal: [-0.072, 0.072] # m
  camera.vertical: [-0.072, 0.072]   # m
  camera.distance: [-0.14, 0.14]     # m
  camera.roll: [-7, 7]               # degrees
  beam.color: [0, 1]
  upper_arm.color: [0, 1]
  forearm.color: [0, 1]
  target.color: [0, 1]
  backdrop: [0, 1]
  backdrop.clutter: [0, 1]
  light: [0.35, 1.25]
  sensor.noise: [0, 14]              # grey levels on a 128-pixel frame
  sensor.blur: [0, 1.1]              # pixels of the 64-pixel frame
  control.delay: [0, 1.25]           # control steps
  motor.gain: [0.7, 1.15]
