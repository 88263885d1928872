<launch>
  <arg name="task" default="sandwich" description="A task file, or the name of a shipped task"/>
  <arg name="log" default="" description="Where teaching is kept and resumed; empty for TASK.log.jsonl"/>
  <arg name="preset" default="default" description="The learner: default or paper"/>
  <arg name="asking" default="threshold" description="When it asks: threshold, always, random or never"/>
  <arg name="question_timeout_s" default="30.0" description="How long a question stays open"/>
  <arg name="namespace" default="/" description="The namespace of the nodes and their topics"/>
  <arg name="console" default="true" description="Serve the browser console"/>
  <arg name="host" default="127.0.0.1" description="Where the console listens"/>
  <arg name="port" default="0" description="The console's port; 0 takes a free one"/>

  <node pkg="active_tactile" exec="human_query" namespace="$(var namespace)" output="screen" on_exit="shutdown">
    <param name="task" value="$(var task)" type="str"/>
    <param name="log" value="$(var log)" type="str"/>
    <param name="preset" value="$(var preset)"/>
    <param name="asking" value="$(var asking)"/>
    <param name="question_timeout_s" value="$(var question_timeout_s)"/>
  </node>

  <node pkg="active_tactile" exec="console" namespace="$(var namespace)" output="screen" if="$(var console)">
    <param name="host" value="$(var host)" type="str"/>
    <param name="port" value="$(var port)"/>
  </node>
</launch>
