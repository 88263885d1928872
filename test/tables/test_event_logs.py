import pytest

from active_tactile.errors import InputError
from active_tactile.tasks.demonstrations import read_demonstrations
from active_tactile.tasks.steps import Steps

TEA = ["boil", "pour", "milk"]


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "log.txt").write_text(text.replace("|", "\n"))
        return read_demonstrations(tmp_path / "log.txt", Steps(TEA), **options)

    return read


def timed(name, times, rows=(0, 1, 2)):
    return "|".join([f"case;step;{name}", *(f"A;{TEA[row]};{times[row]}" for row in rows)])


@pytest.mark.parametrize(
    ("start", "stop"), [("START", "STOP"), ("begin", "end"), ("on", "off"), ("RUNNING", "SUCCESS")]
)
def test_a_start_and_a_stop_are_one_step(read, start, stop):
    events = [("boil", start), ("pour", start), ("pour", stop), ("boil", stop), ("milk", "POINT")]
    rows = [f"{run},P1,{s},{mark},{at}" for run in "ab" for at, (s, mark) in enumerate(events)]
    header = "Observation id,Subject,Behavior,Behavior type,Time"
    found = read("|".join([header, *rows]))
    assert found.orders == [TEA, TEA]
    assert "skipped 4 rows for the stop of a step" in found.summary
    with pytest.raises(InputError, match="'pour' here or above has no stop"):
        read("|".join([header, *rows[:2], *rows[3:]]))


def test_on_and_off_that_do_not_pair_up_drop_nothing(read):
    assert read("case,step,lamp|A,boil,on|A,pour,off|A,milk,off").orders == [TEA]


@pytest.mark.parametrize(
    ("name", "yes", "no"),
    [
        ("Status", "done", "Skipped"),
        ("state", "", "scheduled"),
        ("done", "yes", "no"),
        ("status", "SUCCEEDED", "ABORTED"),
        ("goal_status", "ok", "FAILED"),
        ("outcome", "Done", "To Do"),
        ("remark", "", "cancelled"),
        ("success", "True", "False"),
        ("is_successful", "1", "0"),
        ("skipped", "no", "yes"),
        ("success", "1.0", "0.0"),
        ("failed", "", "x"),
        ("done", "✓", ""),
        ("completed", "2024-03-01", ""),
    ],
)
def test_a_step_that_is_marked_as_not_done_is_not_learnt(read, name, yes, no):
    found = read(f"case,step,{name}|A,boil,{yes}|A,milk,{no}|A,pour,{yes}")
    assert found.orders == [TEA[:2]]
    assert "1 row marked as not done" in found.summary


@pytest.mark.parametrize(
    ("name", "marks"),
    [
        ("status", ("Done", "N/A", "Done")),
        ("status", ("Done", "", "Done")),
        ("status", ("Done", "In progress", "Done")),
        ("result", ("4", "6", "4")),
        ("done", ("yes", "", "no")),
        ("skipped", ("no", "partly", "no")),
        ("completed", ("100", "0", "100")),
    ],
)
def test_a_mark_that_may_mean_not_done_is_refused_with_remedies_that_work(read, name, marks):
    with pytest.raises(InputError, match=f"unclear whether a step .* under '{name}' was done"):
        read(timed(name, marks))
    assert read(timed(name, ("done", "not done", "done"))).orders == [["boil", "milk"]]
    assert read(timed("note", marks), order_by="rows").orders == [TEA]


@pytest.mark.parametrize(
    ("name", "marks"),
    [
        ("has_errors", ("False", "True", "False")),
        ("state", ("hot",) * 3),
        ("planned", "123"),
        ("complete", "012"),
        ("done", [""] * 3),
    ],
)
def test_a_column_that_is_not_about_being_done_drops_nothing(read, name, marks):
    assert read(timed(name, marks)).orders == [TEA]


def test_a_row_that_was_not_done_still_names_the_demonstration_below_it(read):
    text = "case,step,status|A,boil,done|,pour,done|B,milk,failed|,boil,done"
    assert read(text).orders == [["boil", "pour"], ["boil"]]


def test_a_log_in_which_nothing_was_done_says_so(read):
    with pytest.raises(InputError, match=r"no step that was done.*2 rows marked as not done"):
        read("case,step,date,status|A,boil,2024-03-01,To Do|A,pour,2024-03-01,To Do")


@pytest.mark.parametrize("direction", [1, -1])
def test_a_failure_takes_its_start_with_it(read, direction):
    events = "milk,RUNNING milk,FAILURE boil,ACCEPTED boil,EXECUTING boil,SUCCEEDED pour,RUNNING"
    events += " pour,SUCCESS milk,RUNNING milk,SUCCESS"
    rows = [f"A,{event},{at}" for at, event in enumerate(events.split())]
    assert read("|".join(["case,step,status,start", *rows[::direction]])).orders == [TEA]


def test_a_failure_of_one_of_two_starts_is_refused(read):
    with pytest.raises(InputError, match="line 4: it is unclear which start"):
        read("case,step,status|A,boil,start|B,boil,start|A,boil,failed|B,boil,done")


def test_starts_and_stops_by_other_marks_are_asked_about(read):
    text = "case,step,value|A,boil,{0}|A,pour,{0}|A,pour,{1}|A,boil,{1}|A,milk,{0}|A,milk,{1}"
    with pytest.raises(InputError, match="'value' may mark where each step starts"):
        read(text.format("down", "up"))
    assert read(text.format("start", "stop")).orders == [TEA]


def test_steps_with_only_a_date_are_asked_about_if_the_newest_stand_first(read):
    text = "case,step,date|B,pour,2024-01-14|B,boil,2024-01-14|A,milk,2024-01-13|A,boil,2024-01-13"
    with pytest.raises(InputError, match=r"newest rows stand first.*--order-by 'date'"):
        read(text)
    assert read(text, order_by="date").orders == [["boil", "pour"], ["boil", "milk"]]
    assert read(text, order_by="rows").orders == [["pour", "boil"], ["milk", "boil"]]


def test_a_name_that_may_be_used_for_two_demonstrations_is_asked_about(read):
    text = "trial,step" + "|A,boil|A,pour|B,boil|B,pour" * 2
    with pytest.raises(InputError, match=r"comes back.*--by 'trial'"):
        read(text)
    assert read(text, by=["trial"]).orders == [TEA[:2] * 2] * 2
    assert read("trial,step|A,boil|A,pour|B,boil|B,pour|A,milk|B,milk").orders == [TEA] * 2


def test_a_clock_with_dots_is_not_sorted_as_dates(read):
    assert read(timed("start", ["14.15.40", "14.16.00", "15.22.00"], (2, 0, 1))).orders == [TEA]
    with pytest.raises(InputError, match="read two ways"):
        read(timed("start", ["09.10.11", "09.11.05", "10.01.02"]))


def test_a_row_for_each_frame_is_remarked_on(read):
    assert "twice" in read("video,label|A,boil|A,boil|A,pour|A,pour|A,pour|A,milk").summary


def test_steps_that_all_stand_twice_are_remarked_on(read):
    assert "twice" in read("case,step,edge|A,boil,1|A,boil,1|A,pour,1|A,pour,1").summary


ELAN = [
    "left\t00:00:01.5\t1.5\t00:00:06.8\t6.8\t5.3\tboil",
    "left\t00:00:31.1\t31.1\t00:00:32.6\t32.6\t1.5\tmilk",
    "right\t00:00:08.6\t8.6\t00:00:20.2\t20.2\t11.6\tpour",
]


def test_an_annotators_export_is_sorted_by_its_begin_time_and_told_apart_by_its_file(read):
    times = [
        f"{end} Time - {unit}" for end in ("Begin", "End") for unit in ("hh:mm:ss.ms", "ss.msec")
    ]
    header = "\t".join(["Tier", *times, "Duration - ss.msec", "Annotation", "File"])
    rows = [f"{row}\t{file}" for file in ("a.eaf", "b.eaf") for row in ELAN]
    assert read("|".join([header, *rows])).orders == [TEA, TEA]
    with pytest.raises(InputError, match="line 2: unknown step 'boyl'"):
        read("|".join([header, *rows]).replace("boil", "boyl", 1))


def test_a_log_with_no_header_is_sorted_by_its_starts_and_ends(read):
    assert read("|".join(ELAN)).orders == [TEA]
    with pytest.raises(InputError, match="--order-by 'column_1'"):
        read("9.5,pour|1.5,boil|12,milk")
    assert read("9.5,pour|1.5,boil|12,milk", order_by="column_1").orders == [TEA]


def test_a_date_with_its_clock_can_be_chosen_as_the_message_says(read):
    text = "case,step,date,time|A,pour,2024-10-27,02:30|A,boil,2024-10-27,02:10"
    with pytest.raises(InputError, match="--order-by 'date and time'"):
        read(text)
    assert read(text, order_by="date and time").orders == [TEA[:2]]


@pytest.mark.parametrize(
    "times",
    [
        ("1.5", "8.25", "30"),
        ("900 ms", "75s", "2 min"),
        ("10:01", "10:02", "10:03"),
        ("1.3.2024", "2.3.2024", "13.3.2024"),
    ],
)
def test_a_column_of_another_name_that_may_be_the_time_is_asked_about(read, times):
    assert read(timed("wann", times)).orders == [TEA]
    with pytest.raises(InputError, match=r"may be the time.*--order-by 'wann'"):
        read(timed("wann", times, (1, 2, 0)))
    assert read(timed("wann", times, (1, 2, 0)), order_by="wann").orders == [TEA]


def test_a_duration_is_not_asked_about_and_a_fixed_date_hides_no_end_time(read):
    assert read(timed("duration (s)", (9, 2, 5))).orders == [TEA]
    text = "case,step,date,end|A,pour,2024-03-01,9|A,boil,2024-03-01,2|A,milk,2024-03-01,11"
    assert read(text).orders == [TEA]


@pytest.mark.parametrize(
    ("times", "words"),
    [
        (("12:58", "12:59", "1:01"), "12-hour"),
        (("2024-03-01 11:58", "2024-03-01 12:30", "2024-03-01 01:01"), "12-hour"),
        (("22:50", "22:55", "00:10"), "midnight"),
        (("2350", "2358", "0001"), "midnight"),
        (("58:50", "59:55", "00:10"), "full hour"),
        (("2024-10-27 02:58", "2024-10-27 02:59", "2024-10-27 02:01"), "summer time"),
        (("2024-10-27 02:58 CEST", "2024-10-27 02:59 CEST", "2024-10-27 02:01 CET"), "two ways"),
        (("2024-03-01 10:00", "2024-03-01 09:30Z", "2024-03-01 09:40Z"), "two ways"),
        (("2024-03-01 10:00+25:00", "2024-03-01 10:01Z", "2024-03-01 10:02Z"), "not a time"),
    ],
)
def test_times_that_read_two_ways_are_refused(read, times, words):
    with pytest.raises(InputError, match=f"{words}.*--order-by rows"):
        read(timed("timestamp", times))
    assert read(timed("timestamp", times), order_by="rows").orders == [TEA]


@pytest.mark.parametrize(
    "times",
    [
        ("2024-03-01 10:00 UTC+02:00", "2024-03-01 09:00Z", "2024-03-01 08:00 GMT-2"),
        ("2024-10-27 02:58+02:00", "2024-10-27 02:59+02:00", "2024-10-27 02:01+01:00"),
        ("10:00:01:900", "10:00:02:100", "10:00:03:000"),
        ("12:58 PM", "12:59 PM", "1:01 PM"),
    ],
)
def test_times_that_read_one_way_are_sorted(read, times):
    assert read(timed("timestamp", times, (1, 2, 0))).orders == [TEA]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('<?xml version="1.0"?>|<!-- a log -->|<log xes.version="1.0">|</log>', "an XES event log"),
        ('<?xml version="1.0"?>|<ANNOTATION_DOCUMENT/>', "an ELAN file"),
        ('[|  {"step": "boil"}|]', "JSON"),
    ],
)
def test_a_format_that_is_not_read_is_named(read, text, name):
    with pytest.raises(InputError, match=f"log.txt is {name}.*export"):
        read(text)


def test_a_row_that_repeats_another_with_its_time_is_asked_about(read):
    text = timed("time", ["10:00:01", "10:00:05", "10:00:09"], rows=(0, 1, 2, 1))
    with pytest.raises(InputError, match=r"line 5: the row repeats line 3.*--order-by 'time'"):
        read(text)
    assert read(text, order_by="time").orders == [["boil", "pour", "pour", "milk"]]


def test_equal_rows_with_no_time_are_a_repeated_step(read):
    assert read("case,step|A,boil|A,pour|A,pour|A,milk").orders == [
        ["boil", "pour", "pour", "milk"]
    ]


@pytest.mark.parametrize(("name", "count"), [("Repetitions", "3"), ("count", "0"), ("reps", "2.0")])
def test_a_column_of_counts_is_not_passed_over(read, name, count):
    with pytest.raises(InputError, match=f"line 3: {count} under '{name}' may say how often"):
        read(timed(name, ["1", count, "1"]), order_by="rows")
    assert read(timed(name, ["1", "1", ""])).orders == [TEA]
