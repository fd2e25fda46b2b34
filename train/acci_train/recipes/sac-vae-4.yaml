# Table 5.2, row 3.
base: sac-vae
vae: {capacity_weight: 4}
