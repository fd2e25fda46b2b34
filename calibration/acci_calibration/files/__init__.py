"""Reading other tools' calibration files, and writing ROS's."""

from acci_calibration.files.reading import read_camera
from acci_calibration.files.writing import write_camera

__all__ = ["read_camera", "write_camera"]
