"""The command-line verbs of the robot's install. Each imports its libraries only when it runs."""
