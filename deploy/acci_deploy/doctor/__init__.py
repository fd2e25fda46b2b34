"""What `robot-acci doctor` checks. Packages add checks through the `robot_acci.checks` entry points."""
