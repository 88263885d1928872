from active_tactile.sensors.clocks import ArrivalClock


def test_messages_that_waited_in_a_queue_keep_their_spacing_on_the_takers_clock():
    clock, offset_ns = ArrivalClock(), 7_000_000_000
    assert clock.arrival_ns(0, offset_ns, True) == offset_ns
    sent_ns = range(10_000_000, 3_000_000_000, 10_000_000)
    taken_ns = offset_ns + 3_000_000_000
    arrivals_ns = [clock.arrival_ns(sent, taken_ns, sent == sent_ns[0]) for sent in sent_ns]
    assert arrivals_ns == [offset_ns + sent for sent in sent_ns]
