# The cart-pole under the five factors of the thesis's Table 5.1: the camera's position and angle, and the
# colours of the rail, the cart and the pole.
name: cartpole-thesis
model: ../cartpole/cartpole.xml
camera: front
image_size: 64
control_rate_hz: 25
episode_steps: 250
solved_return: 200

joints:
  slide: {start: 0, start_spread: 0.01, typical_speed: 2}
  hinge: {start: 3.141592653589793, start_spread: 0.01, typical_speed: 6}

reward:
  - {term: upright, joint: hinge}

shaping:
  - {term: off_limits, joint: slide, margin: 0.3, weight: 3}
  - {term: joint_target, joint: slide, target: 0, weight: 0.1}
  - {term: smoothness, weight: 0.03}

# The table's camera is Gaussian, by 1 cm and 0.573° on each axis. These ranges are two deviations either way,
# with a pan or a tilt counted as the 3 cm that it shifts the robot by.
factors:
  camera.horizontal: [-0.064, 0.064]
  camera.vertical: [-0.064, 0.064]
  camera.distance: [-0.02, 0.02]
  camera.roll: [-1.15, 1.15]
  rail.color: [0, 1]
  cart.color: [0, 1]
  pole.color: [0, 1]
