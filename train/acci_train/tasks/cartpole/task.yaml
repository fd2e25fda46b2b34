# Swing a pole up and balance it, clear of the rail's end stops.
name: cartpole
model: cartpole.xml
camera: front
image_size: 64
control_rate_hz: 25
episode_steps: 250
solved_return: 200

joints:
  slide: {start: 0, start_spread: 0.01, typical_speed: 2}
  hinge: {start: 3.141592653589793, start_spread: 0.01, typical_speed: 6}

# The return is the sum of these terms after each step.
reward:
  - {term: upright, joint: hinge}

# Only training adds these.
shaping:
  - {term: off_limits, joint: slide, margin: 0.3, weight: 3}
  - {term: joint_target, joint: slide, target: 0, weight: 0.1}
  - {term: smoothness, weight: 0.03}

# The widest range that randomization may reach. A factor left out stays nominal.
factors:
  camera.horizontal: [-0.2, 0.2]  # m
  camera.vertical: [-0.2, 0.2]    # m
  camera.distance: [-0.4, 0.4]    # m
  camera.roll: [-7, 7]            # degrees
  rail.color: [0, 1]
  cart.color: [0, 1]
  pole.color: [0, 1]
  backdrop: [0, 1]
  backdrop.clutter: [0, 1]
  light: [0.35, 1.25]
  sensor.noise: [0, 14]           # grey levels on a 128-pixel frame
  sensor.blur: [0, 1.1]           # pixels of the 64-pixel frame
  control.delay: [0, 1.25]        # control steps
  motor.gain: [0.7, 1.15]
