# Table 5.2, row 1: SAC-AE. Its two penalties, 1e-6 and 1e-7 beside a pixel's mean error, are scaled to the
# error summed over 36,864 values.
base: sac-vae
vae: {variational: false, capacity_weight: 0.037, decoder_decay: 0.0037}
observation: {variances: false}
