name: cartpole
model: cartpole.xml
camera: front
hidden: []
image_size: 64
history:
control_rate_hz: 25.0
episode_steps: 250
solved_return: 200.0
training_scale: 1.0
joints:
  slide:
    start: 0.0
    start_spread: 0.01
    typical_speed: 2.0
    range:
  hinge:
    start: 3.141592653589793
    start_spread: 0.01
    typical_speed: 6.0
    range:
encoders: []
actions: {}
reward:
- weight: 1.0
  term: upright
  joint: hinge
  target: 0.0
shaping:
- weight: 3.0
  term: off_limits
  joint: slide
  margin: 0.3
- weight: 0.1
  term: joint_target
  joint: slide
  target: 0.0
  within:
- weight: 0.03
  term: smoothness
reward_code:
factors:
  camera.horizontal:
  - -0.2
  - 0.2
  camera.vertical:
  - -0.2
  - 0.2
  camera.distance:
  - -0.4
  - 0.4
  camera.roll:
  - -7.0
  - 7.0
  rail.color:
  - 0.0
  - 1.0
  cart.color:
  - 0.0
  - 1.0
  pole.color:
  - 0.0
  - 1.0
  backdrop:
  - 0.0
  - 1.0
  backdrop.clutter:
  - 0.0
  - 1.0
  light:
  - 0.35
  - 1.25
  sensor.noise:
  - 0.0
  - 14.0
  sensor.blur:
  - 0.0
  - 1.1
  control.delay:
  - 0.0
  - 1.25
  motor.gain:
  - 0.7
  - 1.15
measured: {}
backdrop_picture:
