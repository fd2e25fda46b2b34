<mujoco model="furuta">
  <compiler angle="radian"/>
  <option timestep="0.02" integrator="RK4"/>
  <default>
    <geom type="capsule" contype="0" conaffinity="0"/>
  </default>
  <worldbody>
    <geom name="foot" type="box" pos="0 0 -0.4" size="0.26 0.03 0.015" rgba="0.3 0.3 0.7 1"/>
    <geom name="column" type="cylinder" fromto="0 0 -0.385 0 0 -0.025" size="0.035" rgba="0.6 0.6 0.6 1"/>
    <body name="arm">
      <!-- The damping is the motor's back EMF, and the inertia includes its rotor. -->
      <joint name="turn" axis="0 0 1" range="-1.8 1.8" damping="0.01"/>
      <inertial pos="0 -0.06 0" mass="0.3" diaginertia="0.004 0.0005 0.004"/>
      <geom name="arm" fromto="0 0 0 0 -0.16 0" size="0.025" rgba="0.8 0.7 0 1"/>
      <body name="pendulum" pos="0 -0.2 0">
        <joint name="swing" axis="0 1 0" damping="0.0003"/>
        <!-- A light tube with a weight in its tip. -->
        <inertial pos="0 0 0.26" mass="0.06" diaginertia="0.0006 0.0006 0.00001"/>
        <geom name="pendulum" fromto="0 0 0 0 0 0.34" size="0.022" rgba="0.9 0.15 0.1 1"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="motor" joint="turn" ctrlrange="-0.5 0.5"/>
  </actuator>
</mujoco>
