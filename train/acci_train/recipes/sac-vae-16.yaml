# Table 5.2, row 4.
base: sac-vae
vae: {capacity_weight: 16}
