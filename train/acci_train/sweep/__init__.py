"""Recipes by settings by seeds, trained on Ray and compared."""
