import pytest
from fastapi.testclient import TestClient

from casecast import CasecastError
from casecast.monitor.config import read_config
from casecast.monitor.server import application

TOKEN, READING = "a-long-token-for-tests", {"id": "park", "pm25": 7}


@pytest.fixture
def client(open_store, monkeypatch):
    monkeypatch.setenv("TOKEN", TOKEN)
    return lambda **settings: TestClient(
        application(open_store(**settings).config), base_url="http://localhost:8750"
    )


def test_readings_and_known_values(client):
    web = client(forecast={"known": ["wind"]})
    assert web.post("/ingest/air", json=READING).json() == {"stored": 1}
    [row] = web.get("/api/readings", params={"station": "park", "quantity": "pm25"}).json()
    assert (row["value"], row["flags"]) == (7, ["dated_on_arrival"])
    assert web.post("/ingest/air", content=b"\xff").status_code == 422
    assert "UnicodeDecodeError" in web.get("/api/set-aside").json()[0]["reason"]
    assert web.post("/ingest/air", content=b" " * 300_000).status_code == 413
    assert web.post("/ingest/nope", json=READING).status_code == 404
    times = ["2030-01-01T00:00Z", "2030-01-01T01:00Z"]
    assert web.post("/api/known", json={"time": times, "values": {"wind": [3, None]}}).json() == {"stored": 1}
    assert web.post("/api/known", json={"time": times, "values": {"wind": [3, -999]}}).json() == {"stored": 1}
    assert web.post("/api/known", json={"time": times, "values": {"wnid": [3, 4]}}).status_code == 422
    assert "/ingest/{source}" in web.get("/openapi.json").json()["paths"]
    assert web.get("/health").status_code == 503  # nothing is running behind it


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://localhost:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "rebound.example"},
    ],
)
def test_other_sites_can_neither_post_nor_read(client, headers):
    web = client()
    assert web.post("/ingest/air", json=READING, headers=headers).status_code == 403
    assert web.get("/api/status", headers=headers).status_code == 403


def test_a_token(client):
    web = client(http={"host": "0.0.0.0", "token_env": "TOKEN"})
    assert [web.get(path).status_code for path in ("/", "/api/status", "/openapi.json")] == [401] * 3
    assert web.post("/ingest/air", json=READING, auth=("sensor", "wrong")).status_code == 401
    assert web.post("/ingest/air", json=READING, auth=("sensor", TOKEN)).is_success
    assert web.get("/", headers={"Authorization": f"Bearer {TOKEN}"}).is_success


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[http]\nhost = "0.0.0.0"', "give token_env"),
        ('[mqtt]\nhost = "h"\npassword = "hunter2"', "mqtt.password, there is no such setting"),
        ('[[source]]\npreset = "tasmot"', "not a choice for preset"),
        ('[[source]]\npreset = "tasmota"\nname = "town hall"', "only letters, digits"),
        ('[[source]]\npreset = "things-stack"', "source.0.values"),
        ('[[warn]]\nlimit = "75/3d"', "longer than forecast.horizon"),
        ('[[warn]]\nlimit = "epa"', "not a limit"),
        (
            '[[source]]\npreset = "tasmota"\n[[warn]]\nquantity = "pm2.5"\nlimit = 9',
            "no source gives 'pm2.5'",
        ),
        ('step = "7min"', "step must divide an hour"),
        ("silent_after = 5", "length of time in quotes"),
    ],
)
def test_mistakes_in_the_configuration(write, text, message):
    with pytest.raises(CasecastError, match=message) as refusal:
        read_config(write(f'timezone = "UTC"\n{text}', "monitor.toml"))
    assert "hunter2" not in str(refusal.value)


def test_the_example_configuration_and_an_import(casecast_command, write, tmp_path):
    settings = write(casecast_command("monitor", "--example").out, "monitor.toml")
    history = write(
        [
            "time,PM2.5 (ug/m3)",
            *(f"2024-06-01 {hour:02}:{minute},{hour % 5}" for hour in range(24) for minute in (10, 40)),
        ]
    )
    first, second = (
        casecast_command("monitor", settings, "--import", history, "--station", "park") for _ in range(2)
    )
    assert "24 new steps of 'pm25' at 'park'" in first.err and "0 new steps" in second.err
    assert (tmp_path / "monitor.db").exists()
