# Sawada (2018), appendices A.2 and A.3. Lines marked "ours" fill in what the paper does not state.
objective:
  outcomes: 20
  selectivity: 0.05
  steadiness: 0
  reinforce: true
networks:
  layers: paper
  policies_see_state: true
learning:
  transitions: 200000
  rate: 0.001  # Chainer's default
  anneal: false
  pretraining_steps: 2500  # ours: two passes over the transitions
  steps: 2500  # ours
  states: 2  # ours
  pictures: 32  # ours
reward_task:
  optimizer: sgd
  rate: 0.001
