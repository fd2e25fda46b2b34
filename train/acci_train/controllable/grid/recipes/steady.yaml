# The defaults of settings.py: the paper's method, with a steadiness term and spatial layers.
