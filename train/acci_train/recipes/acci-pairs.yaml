# The thesis's claim on the fast engine: matched pairs alone name the slots. No label reaches the VAE, and
# neither the actor nor the critics see the true state.
task: cartpole-thesis
schedule: {warmup_iterations: 60, iterations: 80, freeze_vae: true}
vae:
  architecture: higgins
  channels: [16, 16, 32, 32]
  latents: 19
  masks: true
  likelihood: bernoulli
  updates: 45
  pairs: 16
  singles: 0
  reconstructed_pairs: null
  reconstruction_weight: 1
  capacity_weight: 2
  base_capacity: 2
observation: {history: 4}
sac: {updates: 180, critics_see_state: false, estimator_updates: 0, learning_rate: 1e-3}
collection: {robots: 30, blind_robots: 0}
