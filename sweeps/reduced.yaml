# SAC-ACCI on pairs alone against the thesis's baselines, at one reduced size and for equal times on a CPU.
recipes: [acci-pairs, sac-ae-small, sac-vae-small, darla-small]
seeds: [0, 1, 2]
set: {schedule.minutes: 20}
evaluation: {pybullet_episodes: 150}
resources: {cpus: 2}
