<!-- The whole stack on the built-in simulator. Nothing moves until a goal is sent. -->
<launch>
  <arg name="viscosity" default="30" description="Of the liquid in the bottle, in cSt"/>
  <arg name="speed" default="1" description="Simulated seconds a second, during a goal"/>
  <arg name="seed" default="0" description="For everything random"/>
  <arg name="model" default="sim" description="A model file, or none to record only"/>
  <arg name="method" default="joint" description="joint, gaussian or particle"/>
  <arg name="policy" default="active" description="active or random"/>
  <arg name="record" default="" description="A new folder to record a bag into"/>
  <arg name="console" default="false" description="Serve the browser console"/>
  <arg name="config" default="$(find-pkg-share active_tactile)/config/sim.yaml" description="Your own parameter file"/>
  <arg name="namespace" default="sim" description="Of all nodes and topics, /clock included"/>

  <let name="share" value="$(find-pkg-share active_tactile)"/>

  <include file="$(var share)/launch/include/estimation.launch.xml">
    <arg name="namespace" value="$(var namespace)"/>
    <arg name="model" value="$(var model)"/>
    <arg name="rig_config" value="$(var share)/config/sim.yaml"/>
    <arg name="arm_config" value="$(var share)/config/arms/sim.yaml"/>
    <arg name="isolated" value="true"/>
  </include>

  <node pkg="active_tactile" exec="sim_rig" namespace="$(var namespace)" output="screen" on_exit="shutdown">
    <param from="$(var share)/config/sim.yaml"/>
    <param from="$(var config)"/>
    <param name="viscosity_cst" value="$(var viscosity)"/>
    <param name="speed" value="$(var speed)"/>
    <param name="seed" value="$(var seed)"/>
    <remap from="/clock" to="clock"/>
    <remap from="/diagnostics" to="diagnostics"/>
  </node>
</launch>
