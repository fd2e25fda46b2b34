# The default recipe cut down for an easy scene: the thesis's five factors, on a black backdrop.
task: cartpole-thesis
schedule: {iterations: 28, warmup_iterations: 2, checkpoint_every: 30, held_out_scenes: 512}
vae: {updates: 32, pairs: 5, singles: 10, fresh_scenes: 80, channels: [8, 16, 16, 24]}
randomization: {step: 0.25, pairs_per_verdict: 6}
observation: {history: 8}
sac: {updates: 160, hidden: 80, batch_size: 192, estimator_updates: 25, estimator_hidden: 32}
collection: {robots: 4, blind_robots: 76}
