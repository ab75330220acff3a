"""How a Messages API server reports errors, for the harness, the gateway and the judge."""

import email.utils
import re
import time
from collections.abc import Mapping

STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}


def asked_wait(headers: Mapping[str, str]) -> float | None:
    """Read the seconds that the server asks for, given as milliseconds, seconds or a date."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", headers.get(name, "")):
            return float(headers[name]) / per_second
    date = email.utils.parsedate_tz(headers.get("retry-after", ""))
    return max(0, email.utils.mktime_tz(date) - time.time()) if date else None
