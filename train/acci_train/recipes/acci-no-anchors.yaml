# The default recipe with no labels for the VAE. Its keypoint networks and blind robots need them, so the
# VAE of acci-pairs stands in.
base: acci-pairs
task: cartpole
vae: {latents: 25}
observation: {history: 30}
sac: {critics_see_state: true, estimator_updates: 50, learning_rate: 2e-3}
