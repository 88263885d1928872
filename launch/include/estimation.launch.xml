<!-- The nodes that are the same on every rig. -->
<launch>
  <arg name="namespace" description="Of all nodes and topics"/>
  <arg name="model" description="A model file, the name of a shipped one, or none"/>
  <arg name="rig_config" description="The rig's parameter file"/>
  <arg name="arm_config" description="The arm's profile"/>
  <arg name="isolated" description="Keep /clock and /diagnostics in the namespace"/>
  <arg name="config" default="$(var rig_config)" description="Your own parameter file"/>
  <arg name="method" default="joint" description="joint, gaussian or particle">
    <choice value="joint"/><choice value="gaussian"/><choice value="particle"/>
  </arg>
  <arg name="policy" default="active" description="active or random">
    <choice value="active"/><choice value="random"/>
  </arg>
  <arg name="seed" default="0" description="For everything random"/>
  <arg name="record" default="" description="A new folder to record a bag into"/>
  <arg name="console" default="false" description="Serve the browser console"/>
  <arg name="part" default="all" description="all; or, on two hosts, drivers and estimation"/>

  <!-- Fails if the file is missing. <param from> would only warn, and leave the defaults in force. -->
  <let name="config_text" value="$(file-content $(var config))"/>
  <let name="global" value="/"/>
  <let name="global" value="" if="$(var isolated)"/>
  <!-- arm_shaker stays beside the arm, so that it can brake when the network fails. -->
  <let name="moves_arm" value="$(not-equals $(var part) estimation)"/>
  <!-- The launcher cannot compare with an empty string, hence the prefix. -->
  <let name="recorded" value="$(not-equals bag:$(var record) bag:)"/>

  <node pkg="active_tactile" exec="arm_shaker" namespace="$(var namespace)" output="screen"
        if="$(var moves_arm)">
    <param from="$(var rig_config)"/>
    <param from="$(var arm_config)"/>
    <param from="$(var config)"/>
    <param name="isolated" value="$(var isolated)"/>
    <remap from="/clock" to="$(var global)clock"/>
    <remap from="/diagnostics" to="$(var global)diagnostics"/>
  </node>

  <group unless="$(equals $(var part) drivers)">
    <node pkg="active_tactile" exec="preprocessor" namespace="$(var namespace)" output="screen">
      <param from="$(var rig_config)"/>
      <param from="$(var arm_config)"/>
      <param from="$(var config)"/>
      <param name="model" value="$(var model)" type="str"/>
      <remap from="/clock" to="$(var global)clock"/>
      <remap from="/diagnostics" to="$(var global)diagnostics"/>
    </node>
    <node pkg="active_tactile" exec="belief_estimator" namespace="$(var namespace)" output="screen">
      <param from="$(var rig_config)"/>
      <param from="$(var config)"/>
      <param name="model" value="$(var model)" type="str"/>
      <param name="method" value="$(var method)"/>
      <param name="seed" value="$(var seed)"/>
      <remap from="/clock" to="$(var global)clock"/>
      <remap from="/diagnostics" to="$(var global)diagnostics"/>
    </node>
    <node pkg="active_tactile" exec="action_selector" namespace="$(var namespace)" output="screen">
      <param from="$(var rig_config)"/>
      <param from="$(var config)"/>
      <param name="model" value="$(var model)" type="str"/>
      <param name="policy" value="$(var policy)"/>
      <param name="recorded" value="$(var recorded)"/>
      <remap from="/clock" to="$(var global)clock"/>
      <remap from="/diagnostics" to="$(var global)diagnostics"/>
    </node>
    <node pkg="active_tactile" exec="recorder" namespace="$(var namespace)" output="screen"
          if="$(var recorded)">
      <param from="$(var rig_config)"/>
      <param from="$(var config)"/>
      <param name="bag" value="$(var record)" type="str"/>
      <remap from="/clock" to="$(var global)clock"/>
      <remap from="/diagnostics" to="$(var global)diagnostics"/>
    </node>
    <node pkg="active_tactile" exec="console" namespace="$(var namespace)" output="screen"
          if="$(var console)">
      <param from="$(var rig_config)"/>
      <param from="$(var config)"/>
      <remap from="/clock" to="$(var global)clock"/>
      <remap from="/diagnostics" to="$(var global)diagnostics"/>
    </node>
  </group>
</launch>
