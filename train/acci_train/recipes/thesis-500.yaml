# Table 5.2, row 9.
base: thesis-100
vae: {capacity_weight: 500}
