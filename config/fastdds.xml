<?xml version="1.0" encoding="UTF-8"?>
<!-- What the nodes need of Fast DDS. docs/install.md says when this file is loaded. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
      <!-- All nodes answer a newcomer at once, which overflows the usual 208 kB. Linux grants as
           much of this as net.core.rmem_max allows. -->
      <receiveBufferSize>4194304</receiveBufferSize>
    </transport_descriptor>
  </transport_descriptors>

  <participant profile_name="active_tactile" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports><transport_id>udp</transport_id></userTransports>
      <!-- Writing to a killed node's shared memory blocks for a third of a second. The LOCALHOST
           range adds that transport back, so the nodes also ask to be reached by UDP alone. -->
      <defaultUnicastLocatorList><locator><udpv4/></locator></defaultUnicastLocatorList>
      <!-- A newcomer often hears of a node only at its next announcement: by default, within 3 s. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>

  <data_writer profile_name="active_tactile" is_default_profile="true">
    <!-- A reliable stream stalls at a lost packet until the writer next asks what has arrived. By
         default that is every 3 s, which the nodes would take for a dead sensor. -->
    <times>
      <heartbeatPeriod><sec>0</sec><nanosec>50000000</nanosec></heartbeatPeriod>
    </times>
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
  </data_writer>
</profiles>
