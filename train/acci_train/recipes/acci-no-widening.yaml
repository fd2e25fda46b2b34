# The default recipe with every factor at its widest from the start.
randomization: {start_width: 1}
