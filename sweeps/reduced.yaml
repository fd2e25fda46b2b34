# SAC-ACCI on pairs alone against the thesis's baselines, at one reduced size and for five minutes of one core.
recipes: [acci-pairs, sac-ae-small, sac-vae-small, darla-small]
set: {schedule.minutes: 5}
seeds: [0, 1]
evaluation: {pybullet_episodes: 150}
