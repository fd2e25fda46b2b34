# Table 5.2, row 6: SAC-ACCI on Yarats's networks, with Table 5.4.
base: sac-vae
vae: {sharing: known, capacity_weight: 100}
randomization:
  {widen_by: stillness, start_width: 0.2, step: 0.015, narrow_below: 0.8, widen_above: 0.975, every: 40}
sac: {trains_encoder: false}
