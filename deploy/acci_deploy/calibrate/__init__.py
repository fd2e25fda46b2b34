"""The work behind the `calibrate` commands."""
