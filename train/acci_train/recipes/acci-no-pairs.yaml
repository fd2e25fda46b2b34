# The default recipe, with no slots shared within a pair. Pairs then only score the factors.
vae: {sharing: none}
