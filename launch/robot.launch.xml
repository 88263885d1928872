<!-- The whole stack on the real hand and arm. Nothing moves until a goal is sent. -->
<launch>
  <arg name="dry_run" default="false" description="Run against emulators; no hardware is reached"/>
  <let name="share" value="$(find-pkg-share active_tactile)"/>
  <let name="usual_model" value="none"/>
  <let name="usual_model" value="sim" if="$(var dry_run)"/>
  <let name="usual_namespace" value="/"/>
  <let name="usual_namespace" value="dry_run" if="$(var dry_run)"/>

  <arg name="arm" default="lbr" description="The arm's profile: lbr, iiwa_ros2 or dlr">
    <choice value="lbr"/><choice value="iiwa_ros2"/><choice value="dlr"/>
  </arg>
  <arg name="tactile_port" default="/dev/sdh_tactile" description="A device, or socket://HOST:PORT"/>
  <arg name="hand_port" default="/dev/sdh_hand" description="The same for the joint controller"/>
  <arg name="model" default="$(var usual_model)" description="A model file, or none to record only"/>
  <arg name="config" default="$(var share)/config/robot.yaml"
       description="Your own parameter file, which overrides the shipped ones"/>
  <arg name="record" default="" description="A new folder to record a bag into"/>
  <arg name="console" default="false" description="Serve the browser console"/>
  <arg name="viscosity" default="30" description="Of the liquid in a dry run, in cSt"/>
  <arg name="namespace" default="$(var usual_namespace)" description="Of all nodes and topics"/>
  <arg name="part" default="all" description="all; or, on two hosts, drivers and estimation">
    <choice value="all"/><choice value="drivers"/><choice value="estimation"/>
  </arg>

  <let name="rig" value="robot"/>
  <let name="diagnostics" value="/diagnostics"/>
  <let name="arm_config" value="$(var share)/config/arms/$(var arm).yaml"/>

  <!-- A dry run's liquid is the simulator's, so nothing recorded in it passes for the robot's. -->
  <let name="ports" value="/tmp/active_tactile_$(var namespace)"/>
  <let name="rig" value="sim" if="$(var dry_run)"/>
  <let name="diagnostics" value="diagnostics" if="$(var dry_run)"/>
  <let name="tactile_port" value="$(var ports)/tactile" if="$(var dry_run)"/>
  <let name="hand_port" value="$(var ports)/hand" if="$(var dry_run)"/>

  <include file="$(var share)/launch/include/estimation.launch.xml">
    <arg name="namespace" value="$(var namespace)"/>
    <arg name="model" value="$(var model)"/>
    <arg name="rig_config" value="$(var share)/config/robot.yaml"/>
    <arg name="arm_config" value="$(var arm_config)"/>
    <arg name="config" value="$(var config)"/>
    <arg name="isolated" value="$(var dry_run)"/>
  </include>

  <group unless="$(equals $(var part) estimation)">
    <node pkg="active_tactile" exec="robot_emulator" name="robot_emulator"
          namespace="$(var namespace)" output="screen" if="$(var dry_run)" on_exit="shutdown">
      <param from="$(var arm_config)"/>
      <param from="$(var config)"/>
      <param name="ports" value="$(var ports)" type="str"/>
      <param name="viscosity_cst" value="$(var viscosity)"/>
      <param name="isolated" value="true"/>
    </node>
    <node pkg="active_tactile" exec="sdh_tactile" name="sdh_tactile" namespace="$(var namespace)"
          output="screen">
      <param from="$(var config)"/>
      <param name="port" value="$(var tactile_port)" type="str"/>
      <param name="rig" value="$(var rig)"/>
      <remap from="/diagnostics" to="$(var diagnostics)"/>
    </node>
    <node pkg="active_tactile" exec="sdh_hand" name="sdh_hand" namespace="$(var namespace)"
          output="screen">
      <param from="$(var config)"/>
      <param name="port" value="$(var hand_port)" type="str"/>
      <remap from="/diagnostics" to="$(var diagnostics)"/>
    </node>
  </group>
</launch>
