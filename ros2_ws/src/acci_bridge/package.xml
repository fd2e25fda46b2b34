<?xml version="1.0"?>
<package format="3">
  <name>acci_bridge</name>
  <version>0.1.0</version>
  <description>Runs a robot-acci bundle on a camera topic, behind a safety guard.</description>
  <maintainer email="robot-acci@example.org">The robot-acci project</maintainer>
  <license>Apache-2.0</license>

  <!-- It also needs the robot-acci distribution, which pip installs. -->
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
