# The thesis's upper bound: SAC on the true state, with its Table 5.3. The other rows build on this file.
task: cartpole-thesis
schedule: {warmup_iterations: 0, iterations: 4000, cooling_share: 0, checkpoint_every: 200}
randomization: {start_width: 1}
observation: {source: state, changes: false, actions: false}
sac:
  updates: 250
  batch_size: 128
  hidden: 1024
  kept_steps: 500000
  learning_rate: 1e-3
  critics_see_state: false
  estimator_updates: 0
  lookahead: 1
  huber_knee: null
  target_rate: 0.01
  log_std_range: [-10, 2]
  start_temperature: 0.1
  temperature_learning_rate: 1e-4
  temperature_momentum: 0.5
  target_entropy: -1
collection:
  {robots: 1, blind_robots: 0, test_robots: 1, steps: 250, episode_steps: 250, start_anywhere: 0, random_steps: 1000}
