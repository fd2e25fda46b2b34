# DARLA for comparisons on a CPU: the engine and the SAC of acci-pairs, on a beta-VAE with no pairs.
base: acci-pairs
schedule: {scouting_iterations: 20, warmup_iterations: 50, iterations: 60}
vae:
  architecture: higgins
  masks: false
  channels: [16, 16, 32, 32]
  sharing: none
  pairs: 32
  likelihood: bernoulli
  capacity_weight: 4
  base_capacity: 0
  learning_rate: 5e-3
randomization: {start_width: 1}
