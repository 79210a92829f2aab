"""From a `hiveserver2` connection to an open Thrift channel: authentication, TLS and HTTP."""

import getpass
import importlib
import logging
import ssl
from contextlib import suppress
from http.client import HTTPException
from typing import Annotated, Any, Literal

import msgspec

from retally.clients.connections import Connection
from retally.clients.hive_errors import SessionLost, failure, server_failure
from retally.errors import PipelineError, RetallyError, ServiceError, unknown

Seconds = Annotated[float, msgspec.Meta(gt=0)]
type Faults = tuple[type[Exception], ...]

# Hive's names for the ways to sign in, and impyla's.
_MECHANISMS = {
    "none": "PLAIN",
    "plain": "PLAIN",
    "custom": "LDAP",
    "ldap": "LDAP",
    "kerberos": "GSSAPI",
    "gssapi": "GSSAPI",
    "nosasl": "NOSASL",
}
_FAILED_STATUSES = (3, 4)  # TStatusCode's ERROR and INVALID_HANDLE

# Thrift logs each failed connection with a traceback, and then raises it.
logging.getLogger("thrift.transport").setLevel(logging.CRITICAL)


class HiveOptions(msgspec.Struct, frozen=True):
    """The connection's extras. docs/connections.md explains each."""

    auth_mechanism: str = "NONE"
    kerberos_service_name: str = "hive"
    kerberos_host: str | None = None
    use_ssl: bool = False
    ca_cert: str | None = None
    verify_cert: bool = True
    transport_mode: Literal["binary", "http"] = "binary"
    http_path: str = "cliservice"
    connect_timeout: Seconds = 20
    socket_timeout: Seconds = 600
    query_timeout: Seconds | None = None


class Endpoint:
    """A HiveServer2, and how to sign in to it. Mistakes in the connection are found here."""

    def __init__(self, connection: Connection) -> None:
        name = f"connection '{connection.id}'"
        if connection.type != "hiveserver2":
            raise PipelineError(f"{name} has the type '{connection.type}'; Hive needs hiveserver2")
        if not connection.host:
            raise PipelineError(f"{name} has no host")
        self.connection = connection
        self.options = options = connection.options(HiveOptions)
        if options.auth_mechanism.lower() not in _MECHANISMS:
            raise unknown(f"auth_mechanism of {name}", options.auth_mechanism, _MECHANISMS)
        self.mechanism = _MECHANISMS[options.auth_mechanism.lower()]
        if self.mechanism == "LDAP" and not (connection.login and connection.password):
            raise PipelineError(f"{name} needs a login and a password for {options.auth_mechanism}")
        self.http = options.transport_mode == "http"
        self.port = connection.port or (10001 if self.http else 10000)
        self.user = connection.login or (None if self.mechanism == "GSSAPI" else getpass.getuser())
        self.connecting = f"connecting to {connection.host}:{self.port} ({name})"


class Channel:
    """One open connection, for one call at a time."""

    def __init__(self, endpoint: Endpoint) -> None:
        try:
            from impala import _thrift_api as impyla
            from impala._thrift_gen.TCLIService import TCLIService, ttypes
            from impala.error import HttpError
            from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
            from thrift.Thrift import TException
        except ImportError:
            raise PipelineError(
                "Hive needs the package impyla: pip install 'airflow-provider-retally[hive]'"
            ) from None
        self._endpoint = endpoint
        self._requests = ttypes
        self._faults: Faults = (OSError, EOFError, HTTPException, HttpError, TException)
        self._faults += _kerberos_faults() if endpoint.mechanism == "GSSAPI" else ()
        self._socket, self._transport = _transports(impyla, endpoint)
        self._service = TCLIService.Client(TBinaryProtocolAccelerated(self._transport))
        self.set_timeout(endpoint.options.connect_timeout)
        try:
            self._transport.open()
        except self._faults as error:
            self.close()
            raise _transport_failure(error, endpoint.connecting) from None

    def call(self, method: str, doing: str, **fields: object) -> Any:
        """Makes one call of the TCLIService protocol, and never repeats it."""
        request = getattr(self._requests, f"T{method}Req")(**fields)
        try:
            response = getattr(self._service, method)(request)
        except self._faults as error:
            raise _transport_failure(error, doing) from None
        if response.status.statusCode in _FAILED_STATUSES:
            raise server_failure(response.status.errorMessage or "", doing)
        return response

    def set_timeout(self, seconds: float) -> None:
        self._socket.setTimeout(seconds * 1000)

    def close(self) -> None:
        # The TLS and HTTP transports raise AttributeError unless they are open.
        with suppress(AttributeError, *self._faults):
            self._socket.close()


def _kerberos_faults() -> Faults:
    try:
        return (importlib.import_module("kerberos").KrbError,)
    except ImportError:
        raise PipelineError(
            "Kerberos needs the package kerberos: pip install 'airflow-provider-retally[kerberos]'"
        ) from None


def _transports(impyla: Any, endpoint: Endpoint) -> tuple[Any, Any]:
    """The socket and the layers over it. impyla's `connect` would drop the timeout on HTTP."""
    connection, options = endpoint.connection, endpoint.options
    address = {"host": connection.host, "port": endpoint.port}
    kerberos_host = options.kerberos_host or connection.host
    tls = {
        "use_ssl": options.use_ssl or bool(options.ca_cert),
        "ca_cert": options.ca_cert,
        "verify_cert": options.verify_cert,
    }
    login = {
        "auth_mechanism": endpoint.mechanism,
        "user": endpoint.user,
        "password": connection.password,
        "kerberos_service_name": options.kerberos_service_name,
    }
    try:
        if not endpoint.http:
            socket = impyla.get_socket(**address, **tls)
            return socket, impyla.get_transport(socket, kerberos_host, **login)
        buffered = impyla.get_http_transport(
            **address,
            **tls,
            **login,
            http_path=options.http_path.lstrip("/"),
            http_cookie_names="*",  # Keeps the sign-in, and a load balancer's choice of server.
            kerberos_host=kerberos_host,
        )
    except OSError as error:
        raise PipelineError(
            f"connection '{connection.id}': cannot read ca_cert {options.ca_cert}: {error}"
        ) from None
    return buffered._TBufferedTransport__trans, buffered


def _transport_failure(error: BaseException, doing: str) -> RetallyError:
    root = getattr(error, "inner", None) or error
    text = str(root) or type(root).__name__
    status = getattr(root, "code", None)
    if isinstance(root, ssl.SSLCertVerificationError):
        return failure(ServiceError, f"the certificate was refused: {root.verify_message}", doing)
    by_sasl = text.startswith(("Bad status", "Bad SASL", "Could not start SASL"))
    if by_sasl or status in (401, 403) or type(root).__module__ == "kerberos":
        return failure(ServiceError, f"the sign-in was refused: {text}", doing)
    if status in range(300, 500) and status not in (408, 429):
        return failure(ServiceError, f"{text}; check http_path", doing)
    return failure(SessionLost, f"no answer from the server: {text}", doing)
