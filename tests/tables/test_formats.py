import datetime as dt
import gzip
import io
import zipfile

import openpyxl
import pandas as pd
import pytest
from samples import codes, hourly, iso

from casecast import CasecastError, read_series, read_table
from casecast.tables import limits

LINES = hourly([1.5, 2.5, 4], header="time,Zähler")
TEXT = "\n".join(LINES)


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def workbook(sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


DAY = dt.datetime(2024, 3, 1)
ROWS = [
    ["time", "Zähler"],
    *([DAY + dt.timedelta(hours=hour), value] for hour, value in enumerate([1.5, "2,5", 4])),
]
NOTES = [["About this file"], [], ["Column", "Meaning"], ["Zähler", "kWh in the hour"]]


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(TEXT.encode("utf-8-sig"), id="bom"),
        pytest.param(TEXT.encode("utf-16"), id="utf-16"),
        pytest.param(TEXT.encode("cp1252"), id="cp1252"),
        pytest.param(TEXT.replace("\n", "\r").encode(), id="carriage returns"),
        pytest.param(gzip.compress(TEXT.encode()), id="gzip"),
        pytest.param(zipped({"readme.txt": "Hello", "__MACOSX/._d.csv": "x", "d.csv": TEXT}), id="zip"),
        pytest.param(workbook({"Notes": NOTES, "Data": [["Export"], [], *ROWS]}), id="workbook"),
        pytest.param(
            pd.read_csv(io.StringIO(TEXT), parse_dates=["time"], index_col=0).to_parquet(), id="parquet"
        ),
    ],
)
def test_a_file_is_read_by_its_content_whatever_its_name(write, content):
    readings = read_series(write(content, "export.xls"), "Zähler")
    assert list(readings.frame["Zähler"]) == [1.5, 2.5, 4]
    assert iso(readings)[-1] == "2024-03-01T02:00:00"


def test_a_workbook_with_dates_and_times_of_day_up_to_24(write):
    times = [*(dt.time(hour) for hour in range(1, 24)), dt.timedelta(hours=24)]
    rows = [["Date", "Time", "kWh"], *([DAY.date(), time, n] for n, time in enumerate(times))]
    frame = read_series(write(workbook({"a": rows})), counter=False).frame
    assert list(frame["time"].dt.hour) == list(frame["kWh"]) == list(range(24))


def test_several_fitting_sheets_need_a_choice(write):
    path = write(workbook({"North": ROWS, "South": ROWS[:3]}))
    with pytest.raises(CasecastError, match="'North', 'South'; choose one with --sheet"):
        read_series(path, "Zähler")
    assert len(read_series(path, sheet="south").frame) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no rows"),
        (b"time,load\n", "no rows"),
        (gzip.compress(TEXT.encode())[:-12], "damaged"),
        (zipped({"a.csv": TEXT})[:-30], "damaged"),
        (b"PAR1 and then nothing", "damaged"),
        (zipped({"a.csv": TEXT, "b.csv": TEXT}), "holds 2 files"),
        ("\n".join(LINES[1:]).encode(), "no header"),
        (TEXT.replace("2.5", "2,5").encode(), "Row 3 has more cells"),
        (TEXT.replace("2.5", '"2.5').encode(), "quotation mark in row 3"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_with_its_cause(write, content, message):
    with pytest.raises(CasecastError, match=message):
        read_series(write(content))


def test_titles_units_repeats_blanks_and_footers_are_skipped_and_counted(write):
    lines = [
        "Meter export",
        "Meter;12345",
        "",
        " Time ;; LOAD ;",
        "dd.mm.yyyy;;kWh;",
        "13.03.2024 02:00;;3;",
        ";;;",
    ]
    lines += [
        "13.03.2024 00:00;;1",
        " Time ;; LOAD ;",
        "13.03.2024 01:00;;2;",
        "Total;;6;",
        "Printed on 14.03.2024",
    ]
    readings = read_series(write(lines), "load")
    assert readings.frame.drop(columns="time").to_dict("list") == {"load": [1, 2, 3]}
    assert codes(readings) == {"title_rows": 3, "repeated_headers": 1, "footer_rows": 2}


@pytest.mark.parametrize(
    "labels",
    [
        [f"{hour:02}:00" for hour in range(24)],
        [f"{hour % 24}:00" for hour in range(1, 25)],
        [f"HE{hour:02}" for hour in range(1, 25)],
        [str(hour) for hour in range(24)],
        [f"{slot // 2:02}:{slot % 2 * 30:02}" for slot in range(1, 49)],
        [f"{hour:02}:00-{hour + 1:02}:00" for hour in range(24)],
    ],
    ids=lambda labels: labels[0],
)
def test_a_row_per_day(write, labels):
    count = len(labels)
    days = [
        ",".join(map(str, [f"2024-03-0{day + 1}", *range(day * count, (day + 1) * count), 5000]))
        for day in range(2)
    ]
    frame = read_series(write([",".join(["Date", *labels, "Total"]), *days]), "kwh", counter=False).frame
    assert list(frame.columns) == ["time", "kwh"]  # the day's total would give each hour's future away
    assert list(frame["kwh"]) == list(range(2 * count))
    assert list(frame["time"]) == list(pd.date_range("2024-03-01", "2024-03-03", periods=2 * count + 1)[:-1])


def test_long_format_asks_how_to_tell_the_rows_apart(write):
    lines = [
        f"2024-03-01 0{hour}:00,{kind},{hour + add}"
        for hour in range(5)
        for kind, add in [("pm25", 0), ("no2", 10)]
    ]
    path = write(["time,parameter,value", *lines])
    with pytest.raises(CasecastError, match=r"--series 'parameter'.*--where 'parameter=pm25'"):
        read_series(path)
    assert list(read_series(path, where={"Parameter": "NO2"}).frame["value"]) == list(range(10, 15))
    assert read_series(path, series="parameter").frame.groupby("parameter")["value"].min().to_dict() == {
        "no2": 10,
        "pm25": 0,
    }
    with pytest.raises(CasecastError, match="did you mean 'pm25'"):
        read_series(path, where={"parameter": "pm2.5"})


def test_a_register_has_numbers_as_numbers_and_codes_as_text(write):
    lines = [
        "id,grade,area,use,floors",
        '007,B2 ,"88,434",81.7,NO DATA!',
        '010,A+,950,"1,156.25",2',
        "011,G,N/A,3,1",
    ]
    frame = read_table(write(lines))
    assert frame[["id", "grade"]].to_dict("list") == {"id": ["007", "010", "011"], "grade": ["B2", "A+", "G"]}
    assert frame[["area", "use", "floors"]].sum().to_list() == [89384, pytest.approx(1240.95), 3]


class TestLimits:
    @pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a.csv": data})])
    def test_unpacked_size(self, write, monkeypatch, pack):
        monkeypatch.setattr(limits, "UNPACKED_BYTES", 10_000)
        with pytest.raises(CasecastError, match="unpacks to more than the limit"):
            read_series(write(pack(b"0" * 20_000)))

    def test_file_size(self, tmp_path):
        with (tmp_path / "sparse.csv").open("wb") as file:
            file.truncate(limits.FILE_BYTES + 1)
        with pytest.raises(CasecastError, match="more than the limit of 2 GiB"):
            read_series(tmp_path / "sparse.csv")

    def test_columns(self, write):
        with pytest.raises(CasecastError, match="2,001 columns"):
            read_series(write([",".join(["c"] * 2001), ",".join(["1"] * 2001)]))

    def test_one_stamp_in_the_year_2204(self, write):
        lines = hourly([1, 2] * 20)
        lines[9] = lines[9].replace("2024", "2204")
        with pytest.raises(CasecastError, match="Row 10 is dated 2204-03-01"):
            read_series(write(lines))

    def test_the_length_of_the_grid(self, write):
        lines = hourly([1, 2] * 5, freq="min") + hourly([1, 2] * 5, "2204-03-01", freq="min")[1:]
        with pytest.raises(CasecastError, match="past the limit of 20,000,000 steps"):
            read_series(write(lines))


@pytest.mark.parametrize("odd", ["ND", "-999.0", " 7.5 "])
def test_an_odd_cell_far_below_a_plain_start_is_still_interpreted(write, odd):
    lines = hourly([1.5, 2.25] * 400)
    lines[700] = f"{lines[700].split(',')[0]},{odd}"
    load = read_series(write(lines)).frame["load"]
    assert load.drop(699).sum() == 1500 - 2.25
    assert load[699] == 7.5 if "7" in odd else pd.isna(load[699])
