# Table 5.2, row 7.
base: thesis-collective-mse
vae: {likelihood: bernoulli}
