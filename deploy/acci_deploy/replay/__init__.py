"""Running a bundle on a recording, and reporting what it made of it."""
