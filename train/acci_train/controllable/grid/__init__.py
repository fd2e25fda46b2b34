"""The paper's grid worlds, and its models, measures and reward task on them."""
