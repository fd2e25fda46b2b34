# SAC-ACCI on pairs alone against the thesis's baselines, at one reduced size and for six minutes of one core.
recipes:
  - acci-pairs  # As it stands, which takes less than that.
  - {recipe: sac-ae-small, set: {schedule.minutes: 6}}
  - {recipe: sac-vae-small, set: {schedule.minutes: 6}}
  - {recipe: darla-small, set: {schedule.minutes: 6}}
seeds: [0, 1]
evaluation: {pybullet_episodes: 150}
