"""ROS camera messages as arrays, for bags and the live node alike. rosbags and rclpy messages both fit."""

from acci_deploy.frames.camera_info import camera_from_info
from acci_deploy.frames.decoding import decode_frame
from acci_deploy.frames.errors import DepthFrame, UnreadableFrame
from acci_deploy.frames.stamps import header_stamp_ns

__all__ = ["DepthFrame", "UnreadableFrame", "camera_from_info", "decode_frame", "header_stamp_ns"]
