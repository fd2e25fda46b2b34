# The thesis's claim, with and without the masks that this project draws from its pairs.
recipes:
  - acci-pairs
  - {name: no-masks, recipe: acci-pairs, set: {vae.masks: false}}
seeds: [0, 1, 2]
evaluation: {pybullet_episodes: 150}
