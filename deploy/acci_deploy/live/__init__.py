"""Running a bundle on a live camera: everything that the ROS node does, without ROS."""
