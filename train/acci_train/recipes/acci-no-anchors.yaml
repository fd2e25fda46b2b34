# The default recipe with no labels for the VAE. Its keypoint networks and blind robots need them, so the
# VAE and the robots of acci-pairs stand in, for about as long as the default takes. The rest is the default's.
base: acci-pairs
task: cartpole
schedule: {warmup_iterations: 100, iterations: 98}
vae: {latents: 22}
randomization: {start_width: 0.5}
observation: {history: 30}
sac: {updates: 140, critics_see_state: true, estimator_updates: 50, discount: 0.99, lookahead: 2}
collection: {start_anywhere: 0.25}
