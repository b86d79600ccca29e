-- Times are seconds since 1970. A slot is one step of the monitor's clock.
CREATE TABLE facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE series (
    id INTEGER PRIMARY KEY,
    station TEXT NOT NULL,
    quantity TEXT NOT NULL,
    last_time REAL,
    last_value REAL,
    readings INTEGER NOT NULL DEFAULT 0,
    missing_codes INTEGER NOT NULL DEFAULT 0,
    UNIQUE (station, quantity)
);

-- In time order, so that a batch from many sensors lands on few pages.
-- `copy` is 0 for a reading with its own time, which can therefore be stored only once.
CREATE TABLE readings (
    time REAL NOT NULL,
    series INTEGER NOT NULL,
    copy INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    value REAL NOT NULL,
    arrived REAL NOT NULL,
    flags INTEGER NOT NULL,
    PRIMARY KEY (time, series, copy)
) WITHOUT ROWID;

CREATE TABLE sequences (series, sequence, value, arrived, PRIMARY KEY (series, sequence, value)) WITHOUT ROWID;

-- `pinned` counts saturated readings. A slot that is mostly those has no mean.
CREATE TABLE means (series INTEGER, slot INTEGER, total REAL, count INTEGER, pinned INTEGER, UNIQUE (series, slot));

-- Flags from 4 up keep a reading out of the means: 4 is backlog, 8 saturated, 16 a code for missing, 32 expired, 64 wild.
CREATE TRIGGER on_reading AFTER INSERT ON readings BEGIN
    INSERT INTO means SELECT new.series, new.slot, new.value * (new.flags < 4), new.flags < 4, new.flags >= 4
        WHERE new.flags & 116 = 0
        ON CONFLICT (series, slot) DO UPDATE
        SET total = total + excluded.total, count = count + excluded.count, pinned = pinned + excluded.pinned;
    UPDATE series SET readings = readings + 1, missing_codes = missing_codes + (new.flags & 16 > 0) WHERE id = new.series;
    UPDATE series SET last_time = new.time, last_value = new.value
        WHERE id = new.series AND new.flags & 20 = 0 AND new.time >= coalesce(last_time, 0);
END;

CREATE TABLE set_aside (id INTEGER PRIMARY KEY, arrived REAL NOT NULL, topic TEXT, payload BLOB, reason TEXT NOT NULL);

-- An empty station stands for all.
CREATE TABLE known (station TEXT, quantity TEXT, slot INTEGER, arrived REAL, value REAL, PRIMARY KEY (station, quantity, slot, arrived)) WITHOUT ROWID;

CREATE TABLE forecasts (series INTEGER, origin INTEGER, slot INTEGER, issued REAL, q10 REAL, forecast REAL, q90 REAL, naive REAL, PRIMARY KEY (series, origin, slot)) WITHOUT ROWID;

CREATE TABLE chances (series INTEGER, rule TEXT, origin INTEGER, start INTEGER, stop INTEGER, chance REAL, PRIMARY KEY (series, rule, origin, start)) WITHOUT ROWID;

-- JSON for the page: what the last check saw, and what the last round of forecasts did and scored.
CREATE TABLE summaries (series INTEGER PRIMARY KEY, state TEXT, forecasting TEXT);

CREATE TABLE alerts (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    station TEXT NOT NULL,
    quantity TEXT NOT NULL,
    rule TEXT NOT NULL,
    message TEXT NOT NULL,
    opened REAL NOT NULL,
    calm_since REAL,
    closed REAL
);
CREATE UNIQUE INDEX one_an_episode ON alerts (station, quantity, kind, rule) WHERE closed IS NULL;

CREATE TABLE outbox (id INTEGER PRIMARY KEY, body TEXT NOT NULL, attempts INTEGER NOT NULL DEFAULT 0, due REAL NOT NULL DEFAULT 0);
