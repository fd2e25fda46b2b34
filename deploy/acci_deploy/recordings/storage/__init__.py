"""One reader for each kind of file that a bag is made of."""
