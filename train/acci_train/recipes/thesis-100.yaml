# Table 5.2, row 8: SAC-ACCI as published, on Higgins's networks, one frame at a time.
base: thesis-collective-bernoulli
vae: {architecture: higgins, channels: [32, 32, 64, 64], stacked_frames: 1}
observation: {history: 3}
