<?xml version="1.0" encoding="UTF-8"?>
<!-- A reliable stream stalls at a lost packet until the writer next asks what has arrived. By default
     that is every 3 s, which the nodes would take for a dead sensor. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <data_writer profile_name="active_tactile" is_default_profile="true">
    <times>
      <heartbeatPeriod>
        <sec>0</sec>
        <nanosec>50000000</nanosec>
      </heartbeatPeriod>
    </times>
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
  </data_writer>
</profiles>
