# Drafted by `robot-acci init`. It trains as it stands, but the reward is a placeholder.
# After each change, check it with `robot-acci preview`. Units are metres, radians, seconds and newtons.
name: {{ settings.name | yaml }}
model: {{ settings.model }}

# The name of a fixed camera in the model, or a pose in its world frame. The real camera must stand there.
{% if settings.camera is string %}
camera: {{ settings.camera | yaml }}
{% else %}
camera: {{ settings.camera.model_dump() | yaml }}
{% endif %}
hidden: {{ settings.hidden | yaml }}  # Geoms that are not drawn. The backdrop stands for them.
image_size: {{ settings.image_size }}  # A multiple of 16. Training time grows with its square.
control_rate_hz: {{ settings.control_rate_hz | yaml }}  # No faster than the real camera.
episode_steps: {{ settings.episode_steps }}
# history: 30  # Steps that the actor remembers.

# Each joint has a state slot, or two if it turns full circle. Episodes start at rest within start_spread of start.
joints:
{% for joint in task.joints %}
  {{ joint.name | yaml }}: {{ dict(settings.joints[joint.name].model_dump(exclude_none=True), typical_speed=speeds[loop.index0] | rounded) | yaml }}  # {{ joint.unit }}
{% endfor %}

# Joints that the real robot measures, for the actor to read beside the picture. The node then needs JointState.
encoders: []

# Each actuator's limits, at its joint.
actions:
{% for action in task.actions %}
  {{ action.name | yaml }}: {{ [action.low, action.high] | yaml }}  # {{ action.mode }}, {{ action.unit }}
{% endfor %}

# REPLACE THIS REWARD: it only moves the driven joints to an arbitrary pose. Aim at about 1 a step at best.
# The terms are upright, distance, joint_target, off_limits, speed, effort, smoothness and python, as in:
#   - {term: upright, joint: pole_hinge}
#   - {term: distance, between: [tip, target], within: 0.05}
#   - {term: python, function: my_reward}  # With `reward_code: reward.py`.
reward:
{% for term in settings.reward %}
  - {{ dict(term.model_dump(exclude=["weight"]), weight=term.weight) | yaml }}
{% endfor %}
solved_return: {{ settings.solved_return | yaml }}  # A return that only a working policy reaches. Replace it too.

# Only training adds these.
shaping:
{% for joint in task.joints if joint.limits %}
  - {term: off_limits, joint: {{ joint.name | yaml }}, margin: {{ (margin * (joint.limits[1] - joint.limits[0])) | rounded | yaml }}}
{% endfor %}
  - {term: smoothness, weight: 0.03}

# The widest range that randomization may reach. A factor left out stays nominal.
factors:
{% for name, size in camera_ranges.items() %}
  {{ name }}: {{ [-size | rounded, size | rounded] | yaml }}  # {{ task.factors[name].unit }}
{% endfor %}
{% for part in task.parts %}
  {{ part.color_factor | yaml }}: [0, 1]
{% endfor %}
  backdrop: [0, 1]
  backdrop.clutter: [0, 1]
  light: [0.35, 1.25]
  sensor.noise: [0, 14]  # grey levels on a frame of twice image_size
  sensor.blur: [0, 1.1]  # pixels
  control.delay: [0, 1.25]  # control steps
  motor.gain: [0.7, 1.15]
  # Any number of the model that you are unsure of, such as BODY.mass, JOINT.damping or GEOM.length:
  # {{ (heaviest.name + ".mass") | yaml }}: {{ [(0.8 * heaviest.mass[0]) | rounded, (1.2 * heaviest.mass[0]) | rounded] | yaml }}  # kg
