# The default recipe cut down for an easy scene: the thesis's five factors, on a black backdrop. A shorter
# horizon and faster targets find the swing-up sooner.
task: cartpole-thesis
schedule: {iterations: 26, warmup_iterations: 1, cooling_share: 0.4, checkpoint_every: 30, held_out_scenes: 512}
vae: {updates: 32, pairs: 5, singles: 10, fresh_scenes: 80, channels: [8, 16, 16, 24], learning_rate: 8e-3}
randomization: {step: 0.25, pairs_per_verdict: 6}
observation: {history: 8}
sac:
  updates: 200
  batch_size: 128
  learning_rate: 3e-3
  discount: 0.98
  lookahead: 3
  target_rate: 0.1
  kept_steps: 30000
  guided_share: 0.6
  estimator_updates: 25
  estimator_hidden: 32
collection: {robots: 4, blind_robots: 124, start_anywhere: 0.5}
