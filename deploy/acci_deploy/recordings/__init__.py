"""Reading ROS 1 bags, ROS 2 bags and videos, and writing bags, without ROS."""

from acci_deploy.recordings.opening import open_recording, read_frames
from acci_deploy.recordings.recording import Frame, Recording

__all__ = ["Frame", "Recording", "open_recording", "read_frames"]
