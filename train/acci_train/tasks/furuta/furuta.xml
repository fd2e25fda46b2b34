<mujoco model="furuta">
  <compiler angle="radian"/>
  <option timestep="0.02" integrator="RK4"/>
  <default>
    <geom type="capsule" contype="0" conaffinity="0"/>
  </default>
  <worldbody>
    <geom name="foot" type="box" pos="0 0 -0.42" size="0.28 0.03 0.016" rgba="0.3 0.3 0.7 1"/>
    <geom name="column" type="cylinder" fromto="0 0 -0.405 0 0 -0.025" size="0.035" rgba="0.6 0.6 0.6 1"/>
    <site name="top" pos="0 -0.36 0.36"/>
    <body name="arm">
      <!-- The damping is the motor's back EMF, and the inertia includes its rotor. -->
      <joint name="turn" axis="0 0 1" range="-2 2" damping="0.045"/>
      <inertial pos="0 -0.12 0" mass="0.4" diaginertia="0.016 0.0005 0.016"/>
      <geom name="arm" fromto="0 0 0 0 -0.315 0" size="0.025" rgba="0.8 0.7 0 1"/>
      <body name="pendulum" pos="0 -0.36 0">
        <joint name="swing" axis="0 1 0" damping="0.0003"/>
        <!-- A light tube with a weight in its tip. -->
        <inertial pos="0 0 0.3" mass="0.04" diaginertia="0.0004 0.0004 0.00001"/>
        <geom name="pendulum" fromto="0 0 0 0 0 0.36" size="0.022" rgba="0.9 0.15 0.1 1"/>
        <site name="tip" pos="0 0 0.36"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="motor" joint="turn" ctrlrange="-1.3 1.3"/>
  </actuator>
</mujoco>
