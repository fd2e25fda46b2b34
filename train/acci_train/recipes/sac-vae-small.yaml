# sac-vae for comparisons on a CPU: narrow networks, and the SAC of acci-pairs with batches that pixels allow.
base: sac-vae
schedule: {iterations: 600, cooling_share: 0.7}
vae: {channels: [12, 12, 12, 12], latents: 16}
sac: {hidden: 128, batch_size: 32, updates: 25, kept_steps: 60000, discount: 0.98, lookahead: 3, target_rate: 0.05}
collection: {robots: 8, steps: 25, episode_steps: 100, start_anywhere: 0.5}
