<!-- The whole stack in Gazebo. Nothing moves until a goal is sent. -->
<launch>
  <arg name="viscosity" default="30" description="Of the liquid in the bottle, in cSt"/>
  <arg name="gui" default="false" description="Open the window of Gazebo"/>
  <arg name="grip" default="3.4" description="The force of each finger, in N"/>
  <arg name="partition" default="" description="The GZ_PARTITION; empty makes a new one"/>
  <arg name="speed" default="1" description="Simulated seconds a second, during a goal"/>
  <arg name="seed" default="0" description="For everything random"/>
  <arg name="model" default="gazebo" description="A model file, or none to record only"/>
  <arg name="method" default="joint" description="joint, gaussian or particle"/>
  <arg name="policy" default="active" description="active or random"/>
  <arg name="record" default="" description="A new folder to record a bag into"/>
  <arg name="console" default="false" description="Serve the browser console"/>
  <arg name="config" default="$(find-pkg-share active_tactile)/config/gazebo.yaml" description="Your own parameter file"/>
  <arg name="namespace" default="gazebo" description="Of all nodes and topics, /clock included"/>

  <let name="share" value="$(find-pkg-share active_tactile)"/>

  <include file="$(var share)/launch/include/estimation.launch.xml">
    <arg name="namespace" value="$(var namespace)"/>
    <arg name="model" value="$(var model)"/>
    <arg name="rig_config" value="$(var share)/config/gazebo.yaml"/>
    <arg name="arm_config" value="$(var share)/config/arms/sim.yaml"/>
    <arg name="isolated" value="true"/>
  </include>

  <node pkg="active_tactile" exec="gazebo_rig" namespace="$(var namespace)" output="screen" on_exit="shutdown">
    <param from="$(var share)/config/gazebo.yaml"/>
    <param from="$(var config)"/>
    <param name="viscosity_cst" value="$(var viscosity)"/>
    <param name="gui" value="$(var gui)"/>
    <param name="grip_n" value="$(var grip)"/>
    <param name="partition" value="$(var partition)" type="str"/>
    <param name="speed" value="$(var speed)"/>
    <param name="seed" value="$(var seed)"/>
    <remap from="/clock" to="clock"/>
    <remap from="/diagnostics" to="diagnostics"/>
  </node>
</launch>
