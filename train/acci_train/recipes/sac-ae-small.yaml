# sac-ae at the size of acci-pairs, for comparisons on a CPU.
base: sac-ae
schedule: {iterations: 600, cooling_share: 0.6}
vae: {channels: [16, 16, 16, 16], latents: 19}
sac: {hidden: 128, batch_size: 32, updates: 25, kept_steps: 60000}
collection: {robots: 4, steps: 25}
