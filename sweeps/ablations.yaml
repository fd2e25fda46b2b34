# The default recipe without each of its parts. The hard suite tells them apart, where the plain one may not.
recipes: [acci, acci-no-pairs, acci-no-capacity, acci-no-widening, acci-no-anchors, acci-no-state-critic]
seeds: [0, 1]
evaluation: {suite: hard, pybullet_episodes: 90}
