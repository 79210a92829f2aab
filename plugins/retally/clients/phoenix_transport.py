"""From a `phoenix` connection to requests that the query server answers: HTTP, TLS, signing in."""

from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec
import requests
from google.protobuf.message import DecodeError

from retally.clients.connections import Connection
from retally.clients.phoenix_wire import message_class
from retally.errors import PipelineError, ServiceError, TransientError

Seconds = Annotated[float, msgspec.Meta(gt=0)]

_PORT = 8765
_PACKAGE = "org.apache.calcite.avatica.proto"
_SPNEGO = "1.3.6.1.5.5.2"
_TABLE_MISSING = 1012
# A conflict with other DDL, a stale map of regions, and Phoenix's own timeout.
_TRANSIENT_CODES = (301, 1108, 6000)
_TRANSIENT_CAUSES = (
    "NoSuchConnectionException",
    "NoSuchStatementException",
    "TimeoutException",
    "RetriesExhausted",
)


class TableMissing(ServiceError):
    """A statement named a table that Phoenix does not have."""


class PhoenixOptions(msgspec.Struct, frozen=True):
    """The connection's extras. docs/connections.md explains each."""

    authentication: Literal["NONE", "BASIC", "DIGEST", "SPNEGO"] | None = None
    do_as: str | None = None
    use_ssl: bool = False
    ca_cert: str | None = None
    verify_cert: bool = True
    http_path: str = ""
    connect_timeout: Seconds = 20
    socket_timeout: Seconds = 600
    properties: dict[str, str] = {}


class Channel:
    """A query server, and how to reach it. Mistakes in the connection are found here."""

    def __init__(self, connection: Connection) -> None:
        name = f"connection '{connection.id}'"
        if connection.type != "phoenix":
            raise PipelineError(f"{name} has the type '{connection.type}'; Phoenix needs phoenix")
        if not connection.host:
            raise PipelineError(f"{name} has no host")
        self.options = options = connection.options(PhoenixOptions)
        scheme, _, host = connection.host.rpartition("://")
        is_secure = options.use_ssl or options.ca_cert or scheme == "https"
        address = f"[{host}]" if ":" in host else host
        self._url = (
            f"{'https' if is_secure else 'http'}://{address}:{connection.port or _PORT}/"
            + options.http_path.lstrip("/")
        )
        self._name = f"Phoenix at {urlsplit(self._url).netloc}"
        self._http = requests.Session()
        self._http.trust_env = False  # Or .netrc and the proxy variables would outrank all this.
        self._http.verify = options.ca_cert or options.verify_cert
        self._http.auth = _authentication(connection, options)
        self._http.params = {"doAs": options.do_as} if options.do_as else {}
        self._http.headers["Content-Type"] = "application/x-google-protobuf"

    def close(self) -> None:
        self._http.close()

    def tell(self, request: str, /, **fields: object) -> bytes:
        """Sends a request once, and gives its answer undecoded."""
        envelope = message_class("WireMessage")
        body = message_class(f"{request}Request")(**fields).SerializeToString()
        name = f"{_PACKAGE}.Requests${request}Request"
        response = self._post(envelope(name=name, body=body).SerializeToString())
        try:
            answer = envelope.FromString(response.content)
        except DecodeError:
            answer = envelope()
        if answer.name == f"{_PACKAGE}.Responses$ErrorResponse":
            raise self._refusal(message_class("ErrorResponse").FromString(answer.body))
        if not answer.name.startswith(_PACKAGE):
            raise self._stranger(response.status_code)
        return bytes(answer.body)

    def ask(self, request: str, /, **fields: object) -> Any:
        """The server forgets an idle statement without an error, even if it was to write rows."""
        answer = message_class(f"{request}Response").FromString(self.tell(request, **fields))
        is_flagged = getattr(answer, "missing", False) or getattr(answer, "missing_results", False)
        if is_flagged or (request == "ExecuteBatch" and not answer.counts):
            raise TransientError(f"{self._name} has forgotten the statement, which was left idle")
        return answer

    def _post(self, body: bytes) -> requests.Response:
        timeouts = self.options.connect_timeout, self.options.socket_timeout
        try:
            return self._http.post(self._url, body, timeout=timeouts, allow_redirects=False)
        except requests.exceptions.SSLError as error:
            raise ServiceError(f"{self._name}: TLS failed: {_root_cause(error)}") from None
        except requests.exceptions.InvalidURL as error:
            raise PipelineError(f"{self._name}: {error}") from None
        except requests.RequestException as error:
            raise TransientError(f"{self._name} did not answer: {_root_cause(error)}") from None
        except OSError as error:
            raise PipelineError(f"{self._name}: {error}") from None

    def _refusal(self, error: Any) -> ServiceError:
        text = f"{self._name}: {error.message.rpartition(' -> ')[2].partition(chr(10))[0]}"
        if error.code == _TABLE_MISSING or f"ERROR {_TABLE_MISSING} " in error.message:
            return TableMissing(text)
        is_transient = error.code in _TRANSIENT_CODES or any(
            cause in error.message for cause in _TRANSIENT_CAUSES
        )
        return TransientError(text) if is_transient else ServiceError(text)

    def _stranger(self, status: int) -> ServiceError:
        if status in (401, 403):
            return ServiceError(f"{self._name} refused the login (HTTP {status})")
        if status in (502, 503, 504):
            return TransientError(f"{self._name} is unavailable (HTTP {status})")
        return ServiceError(
            f"{self._name} is not a query server that speaks Protocol Buffers (HTTP {status})"
        )


def _authentication(connection: Connection, options: PhoenixOptions) -> Any:
    login = connection.login or "", connection.password or ""
    match options.authentication or ("BASIC" if connection.password else "NONE"):
        case "BASIC":
            return requests.auth.HTTPBasicAuth(*(part.encode() for part in login))
        case "DIGEST":
            return requests.auth.HTTPDigestAuth(*login)
        case "SPNEGO":
            try:
                from gssapi import OID
                from requests_gssapi import HTTPSPNEGOAuth
            except ImportError:
                raise PipelineError("SPNEGO needs the package requests-gssapi") from None
            return HTTPSPNEGOAuth(opportunistic_auth=True, mech=OID.from_int_seq(_SPNEGO))
    return None


def _root_cause(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error
