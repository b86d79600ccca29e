"""Where common devices put their readings. In a path, a|b takes the first key that is there."""

from typing import Any

_TASMOTA_DUST = "SDS0X1|PMS5003|PMS3003|PMS7003|PMS5003T|SPS30|HPMA|VINDRIKTNING|SEN5X"
_TASMOTA_AIR = "BME280|BME680|SHT3X|AM2301|DHT11|SI7021|PMS5003T"

PRESETS: dict[str, dict[str, Any]] = {
    "tasmota": {
        "topic": "tele/+/SENSOR",
        "station_level": 1,
        "time": "Time",
        "values": {
            "pm25": f"{_TASMOTA_DUST}/PM2.5",
            "pm10": f"{_TASMOTA_DUST}/PM10",
            "temperature": f"{_TASMOTA_AIR}/Temperature",
            "humidity": f"{_TASMOTA_AIR}/Humidity",
            "load": "ENERGY/Power",
        },
    },
    "esphome": {
        "format": "esphome",
        "topic": "+/sensor/+/state",
        "station_level": 0,
        "values": {"pm25": "pm_2_5|pm2_5|pm25", "humidity": "humidity", "temperature": "temperature"},
    },
    "airgradient": {
        "topic": "airgradient/readings/+",
        "station_level": 2,
        "station": "serialno",
        # The corrected value comes and goes with the humidity, so it must not stand in for the raw one.
        "values": {"pm25": "pm02", "pm10": "pm10", "temperature": "atmp", "humidity": "rhum"},
    },
    "zigbee2mqtt": {
        "topic": "zigbee2mqtt/#",
        "station_level": 1,
        "time": "last_seen",
        "values": {"pm25": "pm25", "temperature": "temperature", "humidity": "humidity"},
    },
    "things-stack": {
        "topic": "v3/+/devices/+/up",
        "station": "end_device_ids/device_id",
        "time": "received_at",
    },
    "sensor-community": {
        "format": "sensor-community",
        "station": "esp8266id|esp32id",
        "values": {
            "pm25": "SDS_P2|PMS_P2|SPS30_P2|P2",
            "pm10": "SDS_P1|PMS_P1|SPS30_P1|P1",
            "temperature": "BME280_temperature|temperature",
            "humidity": "BME280_humidity|humidity",
        },
    },
    "senml": {
        "format": "senml",
        "values": {"pm25": "pm25", "temperature": "temp|temperature", "humidity": "humidity"},
    },
}
