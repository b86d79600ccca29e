"""Who may talk to the monitor's server."""

import base64
import hmac
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from casecast.monitor.config import is_loopback

SHORTEST_TOKEN = 16
SAFE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def refusal(method: str, path: str, headers: Headers, token: str | None) -> tuple[int, str] | None:
    """Browsers say which site a request comes from; devices and programs name none."""
    host = headers.get("host", "")
    try:
        # Another site's name can be pointed at this machine, but it is then still that name.
        if token is None and not is_loopback(urlsplit(f"//{host}").hostname or ""):
            return 403, "Use localhost or 127.0.0.1 as the address, or set token_env."
        foreign = "origin" in headers and urlsplit(headers["origin"]).netloc != host
    except ValueError:
        return 400, "The request's Host or Origin is malformed."
    follows_link = method == "GET" and path == "/" and headers.get("sec-fetch-dest") == "document"
    if foreign or (headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not follows_link):
        return 403, "Requests from other sites are refused."
    if (
        token
        and path != "/health"
        and not hmac.compare_digest(_offered(headers.get("authorization", "")), token.encode())
    ):
        return 401, "Send the token as a bearer token, or as the password of any user."
    return None


def _offered(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    try:
        return (
            base64.b64decode(value).partition(b":")[2]
            if scheme.lower() == "basic"
            else value.encode("latin-1")
        )
    except ValueError:
        return b""
