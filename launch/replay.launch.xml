<launch>
  <!-- No node that commands an arm is started, and every topic stays in the namespace. -->
  <arg name="bag" description="The recording: a rosbag2 folder or file, or a ROS 1 bag"/>
  <arg name="rate" default="1.0" description="Times real time; 0 is as fast as the nodes can take it"/>
  <arg name="model" default="sim" description="sim, gazebo or a model file"/>
  <arg name="method" default="joint" description="joint, gaussian or particle"/>
  <arg name="seed" default="0" description="The live run's seed, if it used particles"/>
  <arg name="frames_topic" default="" description="The bag's tactile topic, if it has several"/>
  <arg name="joints_topic" default="" description="The bag's topic of the arm's joints, if it has several"/>
  <arg name="matrix_order" default="ros" description="ros, or wire for a ROS 1 driver from before September 2012"/>
  <arg name="config" default="$(find-pkg-share active_tactile)/config/arms/sim.yaml"
       description="A parameter file with the shake's shape, if it was not the usual one"/>
  <arg name="namespace" default="replay" description="Holds every topic, the clock included"/>

  <!-- Fails if the file is missing. <param from> would only warn, and leave the defaults in force. -->
  <let name="config_text" value="$(file-content $(var config))"/>

  <node pkg="active_tactile" exec="preprocessor" namespace="$(var namespace)" output="screen" on_exit="shutdown">
    <param from="$(var config)"/>
    <param name="model" value="$(var model)" type="str"/>
    <param name="use_sim_time" value="true"/>
    <remap from="/clock" to="clock"/>
    <remap from="/diagnostics" to="diagnostics"/>
  </node>
  <node pkg="active_tactile" exec="belief_estimator" namespace="$(var namespace)" output="screen" on_exit="shutdown">
    <param from="$(var config)"/>
    <param name="model" value="$(var model)" type="str"/>
    <param name="method" value="$(var method)"/>
    <param name="seed" value="$(var seed)"/>
    <param name="use_sim_time" value="true"/>
    <remap from="/clock" to="clock"/>
    <remap from="/diagnostics" to="diagnostics"/>
  </node>
  <node pkg="active_tactile" exec="player" namespace="$(var namespace)" output="screen" on_exit="shutdown">
    <param from="$(var config)"/>
    <param name="bag" value="$(var bag)" type="str"/>
    <param name="rate" value="$(var rate)"/>
    <param name="frames_topic" value="$(var frames_topic)" type="str"/>
    <param name="joints_topic" value="$(var joints_topic)" type="str"/>
    <param name="matrix_order" value="$(var matrix_order)"/>
    <remap from="/clock" to="clock"/>
    <remap from="/diagnostics" to="diagnostics"/>
  </node>
</launch>
