"""The training simulator: batched MuJoCo physics and randomized rendering."""
