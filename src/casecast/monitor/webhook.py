"""Alerts wait in the database until the webhook takes them, so each arrives at least once."""

import httpx

from casecast.errors import CasecastError
from casecast.monitor.config import Config, secret
from casecast.monitor.log import log
from casecast.monitor.store import Store

_LONGEST_WAIT, _MOST_REFUSALS = 900, 10


def webhook_url(config: Config) -> str | None:
    url = secret(config.webhook_env)
    try:
        if url is None or (httpx.URL(url).scheme in ("http", "https") and httpx.URL(url).host):
            return url
    except httpx.InvalidURL:
        pass
    raise CasecastError(f"{config.webhook_env} must hold an address that begins with http:// or https://.")


def deliver(store: Store, url: str, now: float) -> None:
    """In order, so that no all-clear overtakes its warning. The address may hold a secret, and is never
    logged.
    """
    for event in store.rows("SELECT * FROM outbox ORDER BY id LIMIT 100"):
        if event["due"] > now:
            return
        try:
            with httpx.stream(
                "POST", url, content=event["body"], headers={"Content-Type": "application/json"}, timeout=10
            ) as reply:
                trouble = None if reply.is_success else f"status {reply.status_code}"
                disliked = reply.status_code in (400, 413, 422)
        except httpx.HTTPError as error:
            trouble, disliked = type(error).__name__, False
        if trouble and not (disliked and event["attempts"] >= _MOST_REFUSALS):
            wait = min(2 ** min(event["attempts"], 20), _LONGEST_WAIT)
            log.warning("The webhook failed (%s); trying again in %d s.", trouble, wait)
            store.db.execute(
                "UPDATE outbox SET attempts = attempts + 1, due = ? WHERE id = ?", [now + wait, event["id"]]
            )
            return
        with store.writing() as db:
            if trouble:  # one event that it will never take must not hold up the rest
                store.set_aside(
                    now, "webhook", event["body"].encode(), f"the webhook kept answering {trouble}"
                )
            db.execute("DELETE FROM outbox WHERE id = ?", [event["id"]])
