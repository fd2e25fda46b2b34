# darla at the size of acci-pairs, for comparisons on a CPU.
base: darla
schedule: {scouting_iterations: 40, warmup_iterations: 60, iterations: 80, cooling_share: 0.6}
vae: {channels: [16, 16, 32, 32], latents: 19, updates: 45, pairs: 32}
sac: {hidden: 128, updates: 160, kept_steps: 60000}
collection: {robots: 30, steps: 24}
