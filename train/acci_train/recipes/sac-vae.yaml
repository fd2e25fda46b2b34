# Table 5.2, row 2: SAC-VAE. With no capacity, the weight on the divergence is the beta of a beta-VAE.
base: sac-state-thesis
vae:
  architecture: yarats
  channels: [32, 32, 32, 32]
  latents: 64
  stacked_frames: 3
  sharing: none
  optimizer: adam
  learning_rate: 1e-3
  reconstructed_pairs: null
  reconstruction_weight: 1
  capacity_weight: 1
  base_capacity: 0
observation: {source: camera, history: 1, variances: true}
sac: {layer_norm: true, trains_encoder: true}
