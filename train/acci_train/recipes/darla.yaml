# Table 5.2, row 5: DARLA. A SAC that reads the true state gathers frames, a beta-VAE learns from those, and a
# new SAC then learns on its frozen latents.
base: sac-vae
schedule: {scouting_iterations: 2000, warmup_iterations: 4000, freeze_vae: true}
vae:
  architecture: higgins
  channels: [32, 32, 64, 64]
  stacked_frames: 1
  likelihood: bernoulli
  capacity_weight: 4
  updates: 250
  pairs: 128
observation: {history: 3}
sac: {trains_encoder: false}
