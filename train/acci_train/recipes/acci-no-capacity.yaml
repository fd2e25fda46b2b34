# The default recipe without the capacity term.
vae: {capacity_weight: 0}
