# sac-ae at the size of sac-vae-small.
base: sac-vae-small
vae: {variational: false, capacity_weight: 0.037, decoder_decay: 0.0037}
observation: {variances: false}
