# SAC-ACCI built for robots. Its values are the defaults in settings.py, and every run's recipe.yaml lists them.
{}
