"""ROS camera messages as arrays, for bags and the live node alike. rosbags and rclpy messages both fit."""

from acci_deploy.frames.decoding import DepthFrame, UnreadableFrame, decode_frame
from acci_deploy.frames.stamps import header_stamp_ns

__all__ = ["DepthFrame", "UnreadableFrame", "decode_frame", "header_stamp_ns"]
