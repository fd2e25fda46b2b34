# SAC on the true state, with the default recipe's learner. It shows what a task allows, and has no bundle.
observation: {source: state}
schedule: {warmup_iterations: 0, iterations: 60}
sac: {updates: 180, estimator_updates: 0}
