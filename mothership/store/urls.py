"""Reads a `postgresql://` URL. Each of libpq's options is honoured, or refused with a reason.

asyncpg could read the URL itself, but it sends the options that it does not know to the server,
and its errors quote the text. No error here quotes a value, since in a malformed URL any part may
belong to the password.
"""

import os
import re
import socket
import ssl
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote

from mothership.errors import SetupError

SCHEMES = "postgresql://", "postgres://"
CONNECT_SECONDS = 5
# As in psql, a password may hold `#` and `?`. It ends at the last `@` before the first `/`,
# unless that `@` is in an option.
URL = re.compile(
    r"[a-z]+://(?:(?P<user>[^/?:]*)(?::(?P<password>(?:(?![?&](?:user|password)=)[^/])*))?@)?"
    r"(?P<hosts>[^/?@]*)(?:/(?P<database>[^?@]*))?(?:\?(?P<query>.*))?"
)
HOST = re.compile(r"(?:\[(?P<ipv6>[^]]+)\]|(?P<name>[^][:]*))(?::(?P<port>[0-9]{0,5}))?")
MALFORMED = (
    "It must have the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE&NAME=VALUE."
    " Inside a password or any other part, write / as %2F, @ as %40, & as %26 and % as %25."
)

FILES = "sslrootcert", "sslcert", "sslkey", "sslcrl"
SECRETS = "password", "sslpassword"
OTHERS = (
    *("host", "port", "user", "dbname", "database", "passfile", "service", "krbsrvname"),
    *("sslmode", "sslnegotiation", "ssl_min_protocol_version", "ssl_max_protocol_version"),
    *("gsslib", "ssl", "connect_timeout", "keepalives", "fallback_application_name"),
    *("application_name", "options", "search_path", "statement_timeout"),
)
TCP_OPTIONS = {
    "keepalives_idle": "TCP_KEEPIDLE",
    "keepalives_interval": "TCP_KEEPINTVL",
    "keepalives_count": "TCP_KEEPCNT",
    "tcp_user_timeout": "TCP_USER_TIMEOUT",
}
USE_TLS = "Use sslmode=verify-full instead, with sslrootcert=system or the file of your CA."
# Options that asyncpg lacks: the values that ask for what it does anyway, and why others fail.
LIMITED = {
    "channel_binding": (("disable", "prefer"), f"The driver has no channel binding. {USE_TLS}"),
    "gssencmode": (("disable", "prefer"), f"The driver has no GSSAPI encryption. {USE_TLS}"),
    "require_auth": ((), f"The driver cannot insist on a way to sign in. {USE_TLS}"),
    "requirepeer": ((), "The driver cannot check who owns a socket."),
    "requiressl": (("0",), "Use sslmode=require instead."),
    "sslcertmode": (("allow",), "A certificate is sent if there is one and the server asks."),
    "sslcompression": (("0",), "The driver does not compress."),
    "sslcrldir": ((), "Name one file, with sslcrl."),
    "sslsni": (("1",), "The driver always sends the host's name."),
    "hostaddr": ((), "Give the address as the host."),
    "load_balance_hosts": (("disable",), "Brokers take the first host that can be written to."),
    "target_session_attrs": (("any", "primary", "read-write"), "Brokers need to write."),
    "client_encoding": (("utf8", "utf-8", "auto"), "Brokers use UTF-8."),
    "replication": (("0", "false", "off", "no"), "Brokers need an ordinary connection."),
}
KNOWN = {*FILES, *SECRETS, *OTHERS, *TCP_OPTIONS, *LIMITED}
# libpq's variables that matter here. asyncpg reads the others itself.
VARIABLES = {
    "sslmode": "PGSSLMODE",
    "sslrootcert": "PGSSLROOTCERT",
    "channel_binding": "PGCHANNELBINDING",
    "gssencmode": "PGGSSENCMODE",
    "require_auth": "PGREQUIREAUTH",
    "connect_timeout": "PGCONNECT_TIMEOUT",
}


@dataclass(frozen=True)
class Address:
    host: str | None
    port: int | None


@dataclass(frozen=True)
class Target:
    """Where and how to connect. A field that is None is left to libpq's variables and defaults."""

    addresses: list[Address]
    user: str | None
    password: str | None = field(repr=False)
    database: str | None
    options: dict[str, str] = field(repr=False)
    """Passed to asyncpg, which sends those that it does not know to the server as settings."""
    connect_seconds: int | None
    """The time limit for each address."""
    socket_options: list[tuple[int, int, int]]


def parse(url: str) -> Target:
    parts = URL.fullmatch(url.strip())
    if parts is None:
        raise refusal(MALFORMED)
    options = _read_query(parts["query"] or "")
    for name, variable in VARIABLES.items():
        if name not in options and os.environ.get(variable):
            options[name] = os.environ[variable]
    _remove_limited(options)
    _prepare_tls(options)
    if "fallback_application_name" in options:
        options.setdefault("application_name", options.pop("fallback_application_name"))

    def take(part: str, *names: str) -> str | None:
        value = unquote(parts[part] or "")
        for name in names:
            value = options.pop(name, value)
        return value or None

    return Target(
        addresses=_addresses(options.pop("host", None), options.pop("port", None), parts["hosts"]),
        user=take("user", "user"),
        password=take("password", "password"),
        database=take("database", "database", "dbname"),
        connect_seconds=_take_number(options, "connect_timeout", CONNECT_SECONDS) or None,
        socket_options=_take_socket_options(options),
        options=options,
    )


def refusal(reason: str) -> SetupError:
    return SetupError(f"MOTHERSHIP_DATABASE_URL cannot be used. {reason}")


def _read_query(query: str) -> dict[str, str]:
    options: dict[str, str] = {}
    for name, value in parse_qsl(query, keep_blank_values=True):
        # The server would quote an unknown name, which here may be the rest of a password.
        may_be_secret = "@" in query or any(secret in options for secret in SECRETS)
        if name not in KNOWN and may_be_secret:
            raise refusal(MALFORMED)
        if "@" in value and name not in (*FILES, *SECRETS, "user", "application_name", "options"):
            raise refusal(MALFORMED)
        if not value and name not in SECRETS:
            raise refusal(f"Its option {name} has no value.")
        options[name] = value
    return options


def _remove_limited(options: dict[str, str]) -> None:
    for name, (harmless, reason) in LIMITED.items():
        if name in options and options.pop(name).lower() not in harmless:
            raise refusal(f"What its {name} asks for cannot be done. {reason}")


def _prepare_tls(options: dict[str, str]) -> None:
    if "ssl" in options:
        if options.pop("ssl") not in ("true", "require"):
            raise refusal("Its option ssl can only be true. Use sslmode instead.")
        if not options.get("sslmode", "").startswith("verify"):
            options["sslmode"] = "require"
    if options.get("sslrootcert") == "system":
        if options.setdefault("sslmode", "verify-full") != "verify-full":
            raise refusal(
                "sslrootcert=system needs sslmode=verify-full, since anyone can get a public"
                " certificate for some other name."
            )
        roots = ssl.get_default_verify_paths().cafile
        if roots is None:
            raise refusal("sslrootcert=system found no file of roots. Name one in SSL_CERT_FILE.")
        options["sslrootcert"] = roots
    if options.get("sslmode") != "disable":
        for name in FILES:
            if name in options and not os.access(options[name], os.R_OK):
                raise refusal(f"The file that its {name} names cannot be read.")


def _addresses(host_option: str | None, port_option: str | None, hosts: str) -> list[Address]:
    found = []
    for text in (host_option or hosts).split(","):
        match = HOST.fullmatch(text)
        if match:
            found.append((unquote(match["ipv6"] or match["name"]), match["port"]))
        elif host_option:  # There, an IPv6 address has no brackets.
            found.append((text, None))
        else:
            raise refusal(MALFORMED)
    ports = port_option.split(",") if port_option else [port for _, port in found]
    if len(ports) == 1:
        ports *= len(found)
    if len(ports) != len(found) or not all(map(_is_port, filter(None, ports))):
        raise refusal("It needs one port from 1 to 65535, or one for each host.")
    return [
        Address(host or None, int(port) if port else None)
        for (host, _), port in zip(found, ports, strict=True)
    ]


def _is_port(text: str) -> bool:
    return re.fullmatch(r"[0-9]{1,5}", text) is not None and 0 < int(text) < 65536


def _take_socket_options(options: dict[str, str]) -> list[tuple[int, int, int]]:
    keeps_alive = _take_number(options, "keepalives", 1) > 0
    found = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, int(keeps_alive))]
    for name, constant in TCP_OPTIONS.items():
        number = _take_number(options, name, 0)
        if number:
            if not hasattr(socket, constant):
                raise refusal(f"This system has no {constant}, which its {name} needs.")
            found.append((socket.IPPROTO_TCP, getattr(socket, constant), number))
    return found


def _take_number(options: dict[str, str], name: str, default: int) -> int:
    text = options.pop(name, str(default))
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise refusal(f"Its {name} must be a whole number, 0 or more.")
    return int(text)
