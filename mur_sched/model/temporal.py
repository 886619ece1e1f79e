"""How config.yaml names a Temporal server."""

import re

from msgspec import Struct

from mur_sched.model import field_types
from mur_sched.model.field_types import Field, FieldType

_TEXT = field_types.text(4000)


class Tls(Struct, frozen=True):
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    server_name: str | None = None


class TemporalConfig(Struct, frozen=True):
    address: str
    namespace: str = "default"
    tls: Tls | bool | None = None  # None: on if there is an API key
    api_key: str | None = None
    worker_timeout: int = 15

    @property
    def variables(self) -> list[str]:
        """Those that hold its secrets."""
        return re.findall(r"\$\{(\w+)\}", self.api_key or "")


def _address(value: object) -> str:
    typed = re.fullmatch(r"([\w.-]+|\[[\da-fA-F:]+\]):(\d{1,5})", field_types.scalar(value).strip())
    if not typed or not 0 < int(typed[2]) < 65536:
        raise ValueError("This takes a host and a port, such as temporal.example.com:7233.")
    return typed[0]


def _tls(**values: str) -> Tls:
    if ("cert_file" in values) != ("key_file" in values):
        raise ValueError("`cert_file` and `key_file` go together.")
    return Tls(**values)


_TLS = field_types.record(
    _tls,
    {
        "ca_file": Field(_TEXT, "The authority that signed the server's certificate. Default: the system's."),
        "cert_file": Field(_TEXT, "This machine's certificate, for mutual TLS."),
        "key_file": Field(_TEXT, "The private key of `cert_file`."),
        "server_name": Field(_TEXT, "The name in the server's certificate, if it is not the address."),
    },
)
TEMPORAL = field_types.record(
    TemporalConfig,
    {
        "address": Field(FieldType(_address, {"type": "string", "examples": ["localhost:7233"]}), "Its host and port."),
        "namespace": Field(field_types.text(255), "The namespace of this home's runs. Default: `default`."),
        "tls": Field(
            FieldType(
                lambda value: (field_types.BOOLEAN if isinstance(value, str) else _TLS).read(value),
                {"anyOf": [field_types.BOOLEAN.schema, _TLS.schema]},
            ),
            "True, false, or the certificates to use. Default: true if there is an API key.",
        ),
        "api_key": Field(_TEXT, "`${NAME}` comes from the environment, then from secrets.env."),
        "worker_timeout": Field(
            field_types.duration(5), "A worker that is silent this long is taken for dead. Default: 15s."
        ),
    },
    "address",
)
