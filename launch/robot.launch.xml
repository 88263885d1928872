<!-- The whole stack on the real hand and arm. Nothing moves until a goal is sent. -->
<launch>
  <include file="$(find-pkg-share active_tactile)/launch/include/settings.launch.py">
    <arg name="launch_file" value="robot.launch.xml"/>
  </include>

  <arg name="dry_run" default="false" description="Run against emulators; no hardware is reached"/>
  <arg name="arm" default="lbr" description="lbr, iiwa_ros2, dlr, ur5e, fr3, or your own profile's file"/>
  <arg name="sensor" default="" description="A shipped sensor's name, or your own sensor file; empty for the SDH's pads"/>
  <arg name="tactile_port" default="/dev/sdh_tactile" description="A device, or socket://HOST:PORT"/>
  <arg name="hand_port" default="/dev/sdh_hand" description="The same for the joint controller"/>
  <arg name="model" default="none" description="A model file, or none if goals name their container; sim in a dry run"/>
  <arg name="method" default="joint" description="joint, gaussian or particle"/>
  <arg name="policy" default="active" description="active, random, or your own as module:function"/>
  <arg name="features" default="" description="Your own features, as module:Class, if the model has them"/>
  <arg name="seed" default="0" description="For everything random"/>
  <arg name="record" default="" description="A new folder to record a bag into"/>
  <arg name="console" default="false" description="Serve the browser console"/>
  <arg name="config" default="" description="Your own parameter file"/>
  <arg name="viscosity" default="30" description="Of the liquid in a dry run, in cSt"/>
  <arg name="fill" default="0.5" description="The share of the bottle that is filled in a dry run"/>
  <arg name="bottle" default="25x8" description="Its length and width in a dry run, in cm"/>
  <arg name="container" default="" description="In its place, such as upright:6.4x20; the hand is empty between goals"/>
  <arg name="contents" default="liquid" description="Of it in a dry run: liquid, solid or empty"/>
  <arg name="empty_g" default="0" description="Its own mass in a dry run; 0 for a usual one"/>
  <arg name="namespace" default="/" description="Of all nodes and topics; dry_run in a dry run"/>
  <arg name="part" default="all" description="all; or, on two hosts, drivers and estimation">
    <choice value="all"/><choice value="drivers"/><choice value="estimation"/>
  </arg>

  <include file="$(find-pkg-share active_tactile)/launch/include/estimation.launch.xml">
    <arg name="isolated" value="$(var dry_run)"/>
  </include>

  <group unless="$(equals $(var part) estimation)">
    <node pkg="active_tactile" exec="robot_emulator" namespace="$(var namespace)" output="screen" on_exit="shutdown"
          if="$(var dry_run)">
      <param from="$(var parameters)"/>
      <remap from="/diagnostics" to="diagnostics"/>
    </node>
    <node pkg="active_tactile" exec="sdh_tactile" namespace="$(var namespace)" output="screen" on_exit="shutdown"
          if="$(var has_hand)">
      <param from="$(var parameters)"/>
      <remap from="/diagnostics" to="$(var global)diagnostics"/>
    </node>
    <node pkg="active_tactile" exec="sdh_hand" namespace="$(var namespace)" output="screen" on_exit="shutdown"
          if="$(var has_hand)">
      <param from="$(var parameters)"/>
      <remap from="/diagnostics" to="$(var global)diagnostics"/>
    </node>
  </group>
</launch>
