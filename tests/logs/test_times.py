from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.logs.samples import T
from upt_core.errors import InputError
from upt_core.files import text


@pytest.fixture
def times(read):
    def times(*written, **chosen):
        return read("user;url;time\n" + "".join(f"u;a.com;{t}\n" for t in written), **chosen)[
            "time"
        ]

    return times


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-05T12:00:00Z",
        "2024-03-05 13:00:00+01:00",
        "2024-03-05 12:00",
        "2024-03-05 12:00:00 UTC",
        "2024/03/05 12:00:00",
        "20240305T120000Z",
        "1709640000",
        "1709640000.0",
        "1709640000000",
        "1709640000000000000",
        "45356,5",
        "5 March 2024 12:00",
        "Mar 5, 2024, 12:00:00\u202fPM",
        "Tue, 05 Mar 2024 07:00:00 EST",
        "Tue Mar  5 12:00:00 2024",
        "05/Mar/2024:13:00:00 +0100",
    ],
)
def test_a_time_is_read_however_it_is_spelt(times, written):
    assert times(written) == [T]


def test_a_missing_time_is_no_fault(times):
    assert times("", "-", "N/A", "2024-03-05 12:00") == [None, None, None, T]


def test_the_whole_column_decides_between_day_and_month(times, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 2_000)
    assert times(*["05/03/2024 12:00"] * 500, "25/03/2024 12:00")[0] == T
    assert times(*["3/5/24 12:00 PM"] * 500, "3/25/24 1:00 AM")[0] == T


def test_where_the_column_cannot_decide_the_message_names_the_flag(times):
    with pytest.raises(InputError, match=r"line 2: .*--date-order"):
        times("05/03/2024 12:00")
    assert times("05/03/2024 12:00", date_order="day-first") == [T]
    assert times("03/05/2024 12:00", date_order="month-first") == [T]
    with pytest.raises(InputError, match="line 2 has a day-first date and line 3 a month-first"):
        times("25/03/2024", "03/25/2024")


def test_the_zone_applies_only_to_times_that_name_none(times):
    written = "2024-03-05 13:00", "2024-03-05T12:00:00Z", "1709640000"
    assert times(*written, timezone="Europe/Rome") == [T] * 3


def test_the_hours_that_a_clock_change_skips_or_repeats_are_kept(times):
    assert times("2024-03-31 02:30", "2024-10-27 02:30", timezone="Europe/Rome") == [
        datetime(2024, 3, 31, 1, tzinfo=UTC),
        datetime(2024, 10, 27, 0, 30, tzinfo=UTC),
    ]


def test_a_date_column_and_a_time_of_day_are_joined(read):
    assert read("user,url,date,time\nu,a.com,2024-03-05,12:00\n")["time"] == [T]


@settings(max_examples=40)
@given(
    st.lists(st.integers(-(10**9), 10**9), max_size=5),
    st.sampled_from(["%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%m/%d/%y %I:%M:%S %p", "%c"]),
)
def test_times_survive_being_written_and_read(times, seconds, spelling):
    moments = [T + timedelta(seconds=each) for each in [20 * 86_400, *seconds]]
    assert times(*(moment.strftime(spelling) for moment in moments)) == moments


@pytest.mark.parametrize(
    ("written", "hour"),
    [
        ("20240305", 0),
        ("20240305.0", 0),
        ("45356", 0),
        ("202403051200", 12),
        ("20240305 12:00", 12),
    ],
)
def test_a_number_that_spells_a_date_is_that_date_in_the_logs_zone(times, written, hour):
    assert times(written, timezone="Europe/Rome") == [T + timedelta(hours=hour - 13)]


@pytest.mark.parametrize(
    "numbers",
    [
        range(1, 4),
        range(50_000, 20_000, -100),  # most would pass for a spreadsheet's days
        [0, 12.5, 45_000, 90_000],
        range(0, 2_600_000_000, 10_000_000),  # most would pass for seconds since 1970
        [240305, 240306],
        [240305120000],
    ],
    ids=["rows", "rows, falling", "seconds", "a month of milliseconds", "yymmdd", "yymmddhhmmss"],
)
def test_a_column_of_numbers_that_are_no_dates_is_refused(times, numbers, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 2_000)
    with pytest.raises(InputError, match=r"line \d+: the time \d.* is no date.*--column time=-"):
        times(*numbers)


@pytest.mark.parametrize("good", ["2024-03-05 12:00", "1709640000", "45356.5", "202403051200"])
def test_a_placeholder_or_a_typo_among_times_costs_only_its_row(read, good):
    written = [good, 1, good, 1, good, 20241345, good]
    log = read("user,url,time\n" + "".join(f"u,a.com,{each}\n" for each in written))
    assert log["time"] == [T] * 4
    assert [line for line, _ in log.tally.rejects] == [3, 5, 7]


def test_a_time_column_can_be_left_out(read):
    assert read("user,url,time\nu,a.com,1\n", column=("time=-",))["time"] == [None]
    dated = read("user,url,date,time\nu,a.com,2024-03-05,1\n", column=("time=-",))
    assert dated["time"] == [T - timedelta(hours=12)]
    assert read("u,a.com,1\n", column=("user=1", "url=2", "time=-"))["time"] == [None]
