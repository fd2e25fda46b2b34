<mujoco model="reacher">
  <compiler angle="radian"/>
  <option timestep="0.01" integrator="implicitfast"/>
  <default>
    <geom type="capsule" contype="0" conaffinity="0"/>
  </default>
  <worldbody>
    <geom name="beam" type="box" pos="0 0.04 0" size="0.28 0.015 0.015" rgba="0.3 0.3 0.7 1"/>
    <!-- The arm hangs from the beam and works against gravity. The damping is its gearmotors'. -->
    <body name="upper_arm">
      <joint name="shoulder" axis="0 1 0" range="-2.5 1.3" damping="0.15"/>
      <geom name="upper_arm" fromto="0 0 0 0 0 -0.2" size="0.024" mass="0.15" rgba="0.8 0.7 0 1"/>
      <body name="forearm" pos="0 0 -0.2">
        <joint name="elbow" axis="0 1 0" range="-0.5 2.9" damping="0.05"/>
        <geom name="forearm" fromto="0 -0.04 0 0 -0.04 -0.2" size="0.02" mass="0.1" rgba="0 0.7 0.7 1"/>
        <site name="tip" pos="0 0 -0.2"/>
      </body>
    </body>
    <!-- No motor moves the target, and gravcomp keeps it where each episode places it. -->
    <body name="target" gravcomp="1">
      <joint name="target_x" type="slide" axis="1 0 0" range="-0.3 0.3"/>
      <joint name="target_z" type="slide" axis="0 0 1" range="-0.38 -0.02"/>
      <geom name="target" type="sphere" pos="0 0.07 0" size="0.046" mass="0.05" rgba="0.9 0.15 0.1 1"/>
      <site name="goal"/>
    </body>
  </worldbody>
  <actuator>
    <motor name="shoulder" joint="shoulder" ctrlrange="-0.8 0.8"/>
    <motor name="elbow" joint="elbow" ctrlrange="-0.25 0.25"/>
  </actuator>
</mujoco>
