# The thesis's claim on the fast engine: matched pairs alone name the slots. No label reaches the VAE, and
# neither the actor nor the critics see the true state.
task: cartpole-thesis
schedule: {warmup_iterations: 80, iterations: 168, freeze_vae: true}
vae:
  architecture: attention
  masks: true
  channels: [16, 24, 24, 24]
  latents: 16
  updates: 45
  pairs: 16
  moved_share: 0.5
  singles: 0
  reconstructed_pairs: 8
  reconstruction_weight: 1
  capacity_weight: 0.1
  learning_rate: 8e-3
# From half width the camera moves too little to be sure of finding its slot, and its range would never widen.
randomization: {start_width: 0.75}
observation: {history: 3}
sac:
  updates: 220
  critics_see_state: false
  estimator_updates: 0
  discount: 0.98
  lookahead: 3
collection: {robots: 30, blind_robots: 0, start_anywhere: 0.5}
