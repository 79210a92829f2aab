"""From an `hbase` connection to an open Thrift2 channel: transports, TLS and Kerberos."""

import logging
import socket
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec.structs import replace

from retally.clients.connections import Connection
from retally.errors import PipelineError, ServiceError, TransientError

if TYPE_CHECKING:
    from ssl import SSLContext

Seconds = Annotated[float, msgspec.Meta(gt=0)]
Size = Annotated[int, msgspec.Meta(ge=1024)]

# thriftpy2 logs each failed connection, and then raises it.
logging.getLogger("thriftpy2").setLevel(logging.CRITICAL)


class ConnectionLost(TransientError):
    """The connection failed, and not for want of time."""


class HBaseOptions(msgspec.Struct, frozen=True):
    """The connection's extras. docs/connections.md explains each."""

    transport: Literal["buffered", "framed", "http"] = "buffered"
    protocol: Literal["binary", "compact"] = "binary"
    http_path: str = "/"
    use_ssl: bool = False
    ca_cert: str | None = None
    kerberos: bool = False
    kerberos_service_name: str | None = None
    kerberos_host: str | None = None
    timeout: Seconds = 120
    connect_timeout: Seconds = 20
    retries: Annotated[int, msgspec.Meta(ge=0)] = 3
    batch_bytes: Size = 512 << 10
    max_cell_bytes: Size = 10 << 20
    max_frame_bytes: Size = 2 << 20


@cache
def wire() -> Any:
    """The structures and the service of hbase.thrift."""
    thriftpy2 = _optional("thriftpy2", "hbase")
    module = thriftpy2.load(str(Path(__file__).with_name("hbase.thrift")), "retally_hbase_thrift")
    # One is made for each cell and row, which as Structs takes a fraction of the time.
    for made in (module.NewCell, module.Put):
        fields = [(name, Any, default) for name, default in made.default_spec]
        spec = {"thrift_spec": made.thrift_spec}
        setattr(
            module,
            made.__name__,
            msgspec.defstruct(made.__name__, fields, namespace=spec, gc=False),
        )
    return module


class Endpoint:
    """A Thrift2 server, and how to sign in to it. Mistakes in the connection are found here."""

    def __init__(self, connection: Connection) -> None:
        name = f"connection '{connection.id}'"
        if connection.type != "hbase":
            raise PipelineError(f"{name} has the type '{connection.type}'; HBase needs hbase")
        if not connection.host:
            raise PipelineError(f"{name} has no host")
        self.connection = connection
        # Airflow's form saves the fields that were left blank too.
        given = {key: value for key, value in connection.extra.items() if value not in (None, "")}
        self.options = options = replace(connection, extra=given).options(HBaseOptions)
        if options.kerberos and options.transport == "framed":
            raise PipelineError(f"{name}: HBase has no Kerberos over the framed transport")
        self.host, self.port = connection.host, connection.port or 9090
        self.name = f"HBase at {self.host}:{self.port} ({name})"

    @cached_property
    def tls(self) -> SSLContext | None:
        if not (self.options.use_ssl or self.options.ca_cert):
            return None
        import ssl

        try:
            return ssl.create_default_context(cafile=self.options.ca_cert)
        except OSError as error:
            raise PipelineError(
                f"{self.name}: cannot read ca_cert {self.options.ca_cert}: {error}"
            ) from None

    def connect(self) -> socket.socket:
        opened = socket.create_connection((self.host, self.port), self.options.connect_timeout)
        opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        if self.tls:
            opened = self.tls.wrap_socket(opened, server_hostname=self.host)
        opened.settimeout(self.options.timeout)
        return opened


class Channel:
    """One open connection, for one call at a time. It is of no use after a TransientError."""

    def __init__(self, endpoint: Endpoint) -> None:
        service = wire().HBase
        from thriftpy2 import protocol, thrift, transport

        options, self._endpoint = endpoint.options, endpoint
        with self._translating():
            self._link = (_Http if options.transport == "http" else _Socket)(endpoint)
            if options.transport == "framed":
                layered = transport.TFramedTransportFactory().get_transport(self._link)
            elif options.kerberos and options.transport == "buffered":
                layered = transport.TSaslClientTransport(
                    lambda: _Gssapi(endpoint), "GSSAPI", self._link
                )
                layered.open()
            else:
                layered = transport.TBufferedTransportFactory().get_transport(self._link)
        is_compact = options.protocol == "compact"
        spoken = protocol.TCompactProtocol if is_compact else protocol.TBinaryProtocol
        self._client = thrift.TClient(service, spoken(layered, decode_response=False))

    def call(self, method: str, *arguments: object) -> Any:
        """Makes one call. HBase's own failures are raised as they come, as `wire().Failure`."""
        with self._translating():
            return getattr(self._client, method)(*arguments)

    def close(self) -> None:
        self._link.close()

    @contextmanager
    def _translating(self) -> Iterator[None]:
        from thriftpy2.protocol.cybin import ProtocolError  # type: ignore[attr-defined]
        from thriftpy2.thrift import TApplicationException, TException

        name = self._endpoint.name
        try:
            yield
        except wire().Failure:
            raise
        except TApplicationException as error:
            if error.type == error.UNKNOWN_METHOD:
                raise ServiceError(
                    f"{name} is not a Thrift2 server of HBase 2.2 or later"
                ) from None
            raise ServiceError(f"{name} refused the call: {text_of(error.message)}") from None
        except (OSError, TException, ProtocolError) as error:
            if reason := getattr(error, "verify_message", None):
                raise ServiceError(f"{name}: the certificate was refused: {reason}") from None
            kind = TransientError if isinstance(error, TimeoutError) else ConnectionLost
            raise kind(
                f"no answer from {name}: {getattr(error, 'message', None) or error}. If it is up, "
                "check the connection's transport, protocol and use_ssl"
            ) from None


def text_of(message: bytes | str | None) -> str:
    return message.decode(errors="replace") if isinstance(message, bytes) else message or ""


class _Socket:
    """A socket as thriftpy2's transports want it."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._socket = endpoint.connect()
        self.write, self.close = self._socket.sendall, self._socket.close

    def is_open(self) -> bool:
        return True

    def read(self, size: int) -> bytes:
        if data := self._socket.recv(size):
            return data
        raise ConnectionResetError("it closed the connection")

    def flush(self) -> None:
        """Nothing is held back."""


class _Http:
    """A request a call. thriftpy2's own ignores the status, and sets the process's timeout."""

    def __init__(self, endpoint: Endpoint) -> None:
        from http.client import HTTPConnection

        self._endpoint = endpoint
        self._http = HTTPConnection(endpoint.host, endpoint.port)
        self._request, self._response = BytesIO(), BytesIO()
        self.close = self._http.close

    def write(self, data: bytes) -> None:
        self._request.write(data)

    def read(self, size: int) -> bytes:
        if data := self._response.read(size):
            return data
        raise ConnectionResetError("its answer was cut short")

    def flush(self) -> None:
        from http.client import HTTPException

        body, self._request = self._request.getvalue(), BytesIO()
        path = "/" + self._endpoint.options.http_path.lstrip("/")
        self._http.sock = self._http.sock or self._endpoint.connect()
        try:
            self._http.request("POST", path, body, self._headers())
            response = self._http.getresponse()
            self._response = BytesIO(response.read())
        except HTTPException as error:
            raise ConnectionError(repr(error)) from None
        if response.status != 200:
            is_passing = response.status >= 500 or response.status in (408, 429)
            kind = TransientError if is_passing else ServiceError
            raise kind(f"{self._endpoint.name} answered HTTP {response.status} {response.reason}")

    def _headers(self) -> dict[str, str]:
        connection, headers = self._endpoint.connection, {"Content-Type": "application/x-thrift"}
        if self._endpoint.options.kerberos:
            token = _Gssapi(self._endpoint, "HTTP").start()[2]
            headers["Authorization"] = f"Negotiate {b64encode(token).decode()}"
        elif connection.password:
            login = f"{connection.login or ''}:{connection.password}".encode()
            headers["Authorization"] = f"Basic {b64encode(login).decode()}"
        return headers


class _Gssapi:
    """pure-sasl's Kerberos exchange, in the form that thriftpy2 calls."""

    def __init__(self, endpoint: Endpoint, service: str = "hbase") -> None:
        options, self._name = endpoint.options, endpoint.name
        self._fault = _optional("kerberos", "kerberos").KrbError
        self._sasl = _optional("puresasl.client", "kerberos").SASLClient(
            options.kerberos_host or endpoint.host,
            options.kerberos_service_name or service,
            mechanism="GSSAPI",
        )

    def start(self, mechanism: str = "GSSAPI") -> tuple[bool, bytes, bytes]:
        return True, mechanism.encode(), self.step(None)[1]

    def step(self, challenge: bytes | None) -> tuple[bool, bytes]:
        return self._try(self._sasl.process, challenge)

    def encode(self, data: bytes) -> tuple[bool, bytes]:
        # thriftpy2 takes a longer result for one that has its length in front.
        wrapped = self._try(self._sasl.wrap, data)[1]
        return True, data if wrapped == data else len(wrapped).to_bytes(4) + wrapped

    def decode(self, data: bytes) -> tuple[bool, bytes]:
        return self._try(self._sasl.unwrap, data[4:])

    def _try(self, action: Callable[[Any], bytes | None], data: object) -> tuple[bool, bytes]:
        try:
            return True, action(data) or b""
        except self._fault as error:
            raise ServiceError(f"{self._name}: the Kerberos sign-in failed: {error}") from None


def _optional(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise PipelineError(
            f"HBase needs the module {module}: pip install 'airflow-provider-retally[{extra}]'"
        ) from None
