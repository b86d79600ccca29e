import json

import pytest

from casecast.monitor.config import Config
from casecast.monitor.inbox import Inbox, Message
from casecast.monitor.store import Store
from casecast.tables.configuration import read_settings

AIR = {
    "name": "air",
    "station": "id",
    "time": "at",
    "sequence": "n",
    "values": {"pm25": "pm25", "humidity": "rh", "load": "kw"},
}


@pytest.fixture
def open_store(tmp_path):
    stores = []

    def open_store(**settings):
        given = {"timezone": "UTC", "database": str(tmp_path / "m.db"), "source": [AIR]} | settings
        stores.append(Store(read_settings(Config, given), durable=False))
        return stores[-1]

    yield open_store
    for store in stores:
        store.close()


@pytest.fixture
def send():
    def send(store, now, retained=False, backlog=False, **document):
        payload = json.dumps({"id": "park"} | document).encode()
        return Inbox(store).take([Message(store.config.source[0], "", payload, now, retained, backlog)])

    return send
