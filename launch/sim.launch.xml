<!-- The whole stack on the built-in simulator. Nothing moves until a goal is sent. -->
<launch>
  <include file="$(find-pkg-share active_tactile)/launch/include/settings.launch.py">
    <arg name="launch_file" value="sim.launch.xml"/>
  </include>

  <arg name="viscosity" default="30" description="Of the liquid in the bottle, in cSt"/>
  <arg name="fill" default="0.5" description="The share of the bottle that is filled"/>
  <arg name="bottle" default="25x8" description="Its inner length and width, in cm"/>
  <arg name="container" default="" description="In its place, such as upright:6.4x20 or box:7x7.5x20; with sensor:=wrist"/>
  <arg name="contents" default="liquid" description="liquid, solid or empty"/>
  <arg name="empty_g" default="0" description="The container's own mass, in g; 0 for a usual one"/>
  <arg name="sensor" default="" description="A shipped sensor's name, or your own sensor file; empty for the SDH's pads"/>
  <arg name="speed" default="1" description="Simulated seconds a second, during a goal"/>
  <arg name="seed" default="0" description="For everything random"/>
  <arg name="model" default="sim" description="A model file, or none to record only"/>
  <arg name="method" default="joint" description="joint, gaussian or particle"/>
  <arg name="policy" default="active" description="active, random, or your own as module:function"/>
  <arg name="features" default="" description="Your own features, as module:Class, if the model has them"/>
  <arg name="record" default="" description="A new folder to record a bag into"/>
  <arg name="console" default="false" description="Serve the browser console"/>
  <arg name="config" default="" description="Your own parameter file"/>
  <arg name="namespace" default="sim" description="Of all nodes and topics, /clock included"/>

  <include file="$(find-pkg-share active_tactile)/launch/include/estimation.launch.xml">
    <arg name="isolated" value="true"/>
    <arg name="part" value="all"/>
  </include>

  <node pkg="active_tactile" exec="sim_rig" namespace="$(var namespace)" output="screen" on_exit="shutdown">
    <param from="$(var parameters)"/>
    <remap from="/clock" to="clock"/>
    <remap from="/diagnostics" to="diagnostics"/>
  </node>
</launch>
