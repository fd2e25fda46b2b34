"""Camera models, and the map from a real camera to the training camera."""
