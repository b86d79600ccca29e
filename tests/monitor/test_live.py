"""The service as a process, with a real broker and a real browser."""

import json
import resource
import shutil
import subprocess
import threading
import time

import httpx
import numpy as np
import pandas as pd
import pytest
from monitor.rig import MOSQUITTO, Broker, Monitor, wait_for
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from casecast.monitor.store import Flag

pytestmark = pytest.mark.system
needs_broker = pytest.mark.skipif(MOSQUITTO is None, reason="Mosquitto is not installed")
RECENT = int(time.time()) - 100_000


def publish(broker, documents, retain=False, client=None, pause=0):
    """Returns once the broker has accepted every one."""
    client = client or Client(CallbackAPIVersion.VERSION2)
    client.connect("127.0.0.1", broker.port)
    client.loop_start()
    sent = []
    for document in documents:
        sent.append(client.publish("air/park", json.dumps(document), qos=1, retain=retain))
        time.sleep(pause)
    wait_for(lambda: all(each.is_published() for each in sent))
    client.disconnect()
    client.loop_stop()


def timed(numbers):
    return [{"at": RECENT + number, "pm25": number % 50} for number in numbers]


@needs_broker
def test_every_reading_is_stored_once_through_a_kill_and_a_restart_of_the_broker(tmp_path):
    with Broker(tmp_path) as broker, Monitor(tmp_path, broker) as monitor:
        killed = threading.Event()

        def documents():
            yield from timed(range(3900))
            killed.wait(60)  # however slow the machine, the kill comes in midstream
            yield from timed(range(3900, 4000))

        stream = threading.Thread(target=publish, args=(broker, documents()), kwargs={"pause": 0.0005})
        stream.start()
        wait_for(lambda: monitor.count() > 200)
        monitor.process.kill()
        monitor.process.wait()
        assert monitor.count() < 4000
        killed.set()
        stream.join()
        publish(broker, [{"pm25": 900}] * 2500)
        broker.stop()
        broker.start()
        monitor.start()
        wait_for(lambda: monitor.count() >= 6500 and monitor.has_caught_up())
        broker.stop()  # now under a running monitor, which must subscribe again
        broker.start()
        publish(broker, timed(range(4000, 4100)))
        wait_for(lambda: monitor.count() >= 6600 and monitor.log.read_text().count("Receiving") == 2)
        wait_for(monitor.has_caught_up)
        publish(broker, [{"pm25": 1}])
        wait_for(lambda: monitor.count() >= 6601)

        assert [time for (time,) in monitor.query("SELECT time FROM readings WHERE flags = 0")] == list(
            range(RECENT, RECENT + 4100)
        )
        undated = dict(monitor.query("SELECT value, min(flags) FROM readings WHERE flags GROUP BY value"))
        assert undated == {900: Flag.DATED_ON_ARRIVAL | Flag.BACKLOG, 1: Flag.DATED_ON_ARRIVAL}
        assert monitor.query("SELECT sum(count) FROM means") == [(4101,)]
        assert monitor.query("SELECT * FROM alerts WHERE station = ''") == []
        assert monitor.stop() == 0


@needs_broker
def test_a_retained_message_a_full_disk_and_a_lost_session(tmp_path):
    with Broker(tmp_path) as broker:
        publish(broker, [{"pm25": 77}], retain=True)
        with Monitor(tmp_path, broker) as monitor:
            publish(broker, timed(range(10)))
            wait_for(lambda: monitor.count() >= 10)
            roomy = resource.prlimit(monitor.process.pid, resource.RLIMIT_FSIZE)
            resource.prlimit(monitor.process.pid, resource.RLIMIT_FSIZE, (4096, roomy[1]))
            publish(broker, timed(range(10, 1500)))
            wait_for(lambda: "acknowledging nothing" in monitor.log.read_text())
            assert monitor.count() == 10
            monitor.process.kill()  # what it holds in memory must not matter
            monitor.process.wait()
            monitor.start()
            wait_for(lambda: monitor.count() >= 1500)
            assert monitor.query("SELECT count(*), max(flags) FROM readings") == [(1500, 0)]

            resource.prlimit(monitor.process.pid, resource.RLIMIT_FSIZE, (4096, roomy[1]))
            publish(broker, timed(range(1500, 1600)))
            wait_for(lambda: "acknowledging nothing" in monitor.log.read_text())
            resource.prlimit(monitor.process.pid, resource.RLIMIT_FSIZE, roomy)  # it goes on by itself
            wait_for(lambda: monitor.count() == 1600 and monitor.log.read_text().count("Receiving") == 2)

            broker.stop()
            (tmp_path / "mosquitto.db").unlink()
            broker.start()
            assert wait_for(lambda: monitor.query("SELECT rule FROM alerts WHERE station = ''")) == [
                ("session",)
            ]


@needs_broker
@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_tls_and_credentials(tmp_path, monkeypatch):
    key, certificate, users = (tmp_path / name for name in ("key.pem", "cert.pem", "users"))
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split()
    )
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-c", "-b", users, "me", "right"], check=True)
    settings = 'ca_file = "cert.pem"\nusername = "me"\npassword_env = "PASSWORD"'
    with Broker(tmp_path, f"certfile {certificate}\nkeyfile {key}\npassword_file {users}") as broker:
        monkeypatch.setenv("PASSWORD", "wrong")
        with Monitor(tmp_path, broker, mqtt=settings) as monitor:
            assert monitor.process.wait(10) == 2 and "check username" in monitor.log.read_text()
        monkeypatch.setenv("PASSWORD", "right")
        with Monitor(tmp_path, broker, mqtt=settings) as monitor:
            client = Client(CallbackAPIVersion.VERSION2)
            client.tls_set(str(certificate))
            client.username_pw_set("me", "right")
            publish(broker, timed(range(300)), client=client)
            wait_for(lambda: monitor.count() == 300)


def test_the_page_refreshes_itself_and_another_site_gets_nothing(tmp_path, browser, casecast_command, write):
    name = '<img src=x onerror="document.title=1">'
    hours = pd.date_range(end=pd.Timestamp.now("UTC").floor("h"), periods=24 * 8, freq="h")
    history = write(
        pd.DataFrame({"time": hours, "pm25": 70 + 9 * np.random.default_rng(0).random(len(hours))}).to_csv(
            index=False
        )
    )
    places = f"[stations]\n'{name}' = {{ latitude = 52.5, longitude = 13.4 }}\n"
    places += "pier = { latitude = 52.4, longitude = 13.5 }"
    monitor = Monitor(tmp_path, top=f'check_every = "1s"\n{places}')
    assert casecast_command("monitor", monitor.file, "--import", history, "--station", name).status == 0
    with monitor:
        wait_for(monitor.is_healthy)
        live = browser.new_page()
        live.goto(monitor.url)
        live.wait_for_selector("#now .hours span")
        # The import left out the unfinished hour, which becomes the last hour if the clock turns.
        for reading in {"id": name, "at": hours[-1].timestamp(), "pm25": 75}, {"id": "pier", "pm25": 3}:
            assert httpx.post(f"{monitor.url}/ingest/air", json=reading).is_success
        live.wait_for_selector("#health td:has-text('pier')")
        live.close()

        # A new tab, as a refresh that is pending would replace any content put into the old one.
        page = browser.new_page(viewport={"width": 375, "height": 700})
        page.set_content(httpx.get(monitor.url).text.replace("refresh", "still"))
        assert page.locator("#alerts li").first.inner_text().startswith(f"Warning: {name}: pm25")
        assert page.locator("main img").count() == 0
        assert page.locator("#now .hours span[style*='#ff0000']").count() == 24
        dots = page.evaluate(
            "[...document.querySelectorAll('circle')].map(dot => [+dot.cx.baseVal.value, "
            "dot.cy.baseVal.value, dot.getAttribute('fill')])"
        )
        assert dots[0][0] < dots[1][0] and dots[0][1] < dots[1][1] and dots[0][2] == "#ff0000"
        assert page.evaluate("document.documentElement.scrollWidth") <= 375

        other = browser.new_page()
        other.goto(write("<p>Another site", "other.html").as_uri())
        script = (
            "url => fetch(url + '/ingest/air', "
            "{method: 'POST', mode: 'no-cors', body: '{\"id\": \"x\", \"pm25\": 1}'}).catch(() => 0)"
        )
        other.evaluate(script, monitor.url)
        assert (
            other.evaluate(
                "url => fetch(url + '/api/status').then(() => 'read', () => 'refused')", monitor.url
            )
            == "refused"
        )
        assert monitor.count() == 2
        assert "Cannot listen" in casecast_command("monitor", monitor.file).err


def test_a_replay_warns_once_and_leaves_the_real_database_alone(tmp_path, casecast_command, write):
    values = 10 + np.random.default_rng(0).random(24 * 8)
    values[-40:-30] += 100
    history = write(
        pd.DataFrame(
            {"time": pd.date_range("2024-01-01", periods=len(values), freq="h"), "PM2.5": values}
        ).to_csv(index=False)
    )
    settings = write('timezone = "Europe/Berlin"\nwebhook_env = "UNSET"', "monitor.toml")
    run = casecast_command(
        "monitor",
        settings,
        "--replay",
        history,
        "--last",
        "2d",
        "--limit",
        "eu-2024",
        "--report",
        tmp_path / "p.html",
    )
    assert run.status == 0, run.err
    assert run.out.count("Warning:") == 1 and run.out.startswith(
        "2024-01-07T09:00:00+01:00 Warning: data: pm25"
    )
    assert "European index" in (tmp_path / "p.html").read_text() and not (tmp_path / "monitor.db").exists()
