<?xml version="1.0"?>
<!-- A hobby servo tilts a beam, on which a ball slides. docs/own-robot.md trains it. -->
<robot name="ball_beam">
  <link name="stand">
    <visual>
      <origin xyz="0 0.04 0.015"/>
      <geometry><box size="0.4 0.04 0.03"/></geometry>
      <material name="blue"><color rgba="0.3 0.3 0.7 1"/></material>
    </visual>
  </link>
  <link name="beam">
    <inertial>
      <mass value="0.15"/>
      <inertia ixx="0.00002" iyy="0.004" izz="0.004" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <geometry><box size="0.6 0.03 0.025"/></geometry>
      <material name="yellow"><color rgba="0.8 0.7 0 1"/></material>
    </visual>
  </link>
  <link name="ball">
    <inertial>
      <mass value="0.05"/>
      <inertia ixx="0.00002" iyy="0.00002" izz="0.00002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <geometry><sphere radius="0.035"/></geometry>
      <material name="red"><color rgba="0.9 0.15 0.1 1"/></material>
    </visual>
  </link>

  <joint name="tilt" type="revolute">
    <parent link="stand"/>
    <child link="beam"/>
    <origin xyz="0 0 0.17"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.4" upper="0.4" effort="1" velocity="6"/>
  </joint>
  <joint name="roll" type="prismatic">
    <parent link="beam"/>
    <child link="ball"/>
    <origin xyz="0 0 0.047"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.27" upper="0.27" effort="0" velocity="2"/>
    <dynamics damping="0.01"/>
  </joint>

  <ros2_control name="servo" type="system">
    <joint name="tilt">
      <command_interface name="position"/>
      <state_interface name="position"/>
    </joint>
  </ros2_control>
</robot>
