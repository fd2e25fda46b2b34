# The thesis's study at full size: 60 runs of a million steps, for a cluster with GPUs.
recipes:
  - sac-state-thesis
  # Table 5.2, in its order.
  - sac-ae
  - sac-vae
  - sac-vae-4
  - sac-vae-16
  - darla
  - thesis-collective-mse
  - thesis-collective-bernoulli
  - thesis-100
  - thesis-500
seeds: [0, 1, 2, 3, 4, 5]
evaluation: {pybullet_episodes: 150}
# A replay buffer of paired frames alone takes 12.3 GB.
resources: {cpus: 4, gpus: 1, memory_gb: 16}
