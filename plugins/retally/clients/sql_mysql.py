"""MySQL and MariaDB, through PyMySQL, on the MySQL provider's connection type."""

import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Literal

import pymysql
from msgspec import Struct, field
from pymysql.constants import CLIENT, CR, ER, FIELD_TYPE
from pymysql.converters import conversions
from pymysql.cursors import SSCursor

from retally.clients.connections import Connection
from retally.clients.sql import PAGE_ROWS, Database, Row, Timeouts
from retally.errors import PipelineError, ServiceError, TransientError

_SQL_MODE = "ANSI_QUOTES,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION"
_AS_TEXT = (FIELD_TYPE.DATE, FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP, FIELD_TYPE.TIME)
_TRANSIENT = {
    CR.CR_CONN_HOST_ERROR,
    CR.CR_SERVER_GONE_ERROR,
    CR.CR_SERVER_LOST,
    ER.CON_COUNT_ERROR,
    ER.TOO_MANY_USER_CONNECTIONS,
    ER.SERVER_SHUTDOWN,
    ER.LOCK_WAIT_TIMEOUT,
    ER.LOCK_DEADLOCK,
    ER.QUERY_INTERRUPTED,
    ER.OPTION_PREVENTS_STATEMENT,  # Read-only, as during a failover.
    ER.UNKNOWN_COM_ERROR,  # Galera: the node is not ready.
    1836,  # Read-only too, as Aurora says it.
    1927,  # MariaDB: the connection was killed.
    3101,  # Group replication undid it, for a conflict.
    4031,  # MySQL: it was idle for too long.
}


class _TlsFiles(Struct, frozen=True):
    ca: str | None = None
    capath: str | None = None
    cert: str | None = None
    key: str | None = None
    cipher: str | None = None


class _Options(Timeouts, frozen=True):
    unix_socket: str | None = None
    files: _TlsFiles | bool = field(default=False, name="ssl")
    ssl_mode: (
        Literal["DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"] | None
    ) = None
    # The provider has these for its other driver.
    ssl_ca: str | None = None
    ssl_cert: str | None = None
    ssl_key: str | None = None
    ssl_verify_cert: bool = False
    ssl_verify_identity: bool = False

    def tls(self) -> ssl.SSLContext | None:
        """The context, if TLS is required. The server is checked unless `ssl_mode` says less."""
        files = _TlsFiles(ca=self.ssl_ca, cert=self.ssl_cert, key=self.ssl_key)
        files = self.files if isinstance(self.files, _TlsFiles) else files
        asked = self.files or files != _TlsFiles() or self.ssl_verify_cert
        mode = self.ssl_mode or ("VERIFY_IDENTITY" if asked or self.ssl_verify_identity else None)
        if mode in (None, "DISABLED", "PREFERRED"):
            return None
        context = ssl.create_default_context(cafile=files.ca, capath=files.capath)
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # MySQL's own certificates fail it.
        context.check_hostname = mode == "VERIFY_IDENTITY"
        if mode == "REQUIRED" and not (files.ca or files.capath):
            context.verify_mode = ssl.CERT_NONE
        if files.cert:
            context.load_cert_chain(files.cert, files.key)
        if files.cipher:
            context.set_ciphers(files.cipher)
        return context


class _EncryptedConnection(pymysql.Connection):
    """PyMySQL before 1.2, which the provider pins, goes on in the clear if a server has no TLS."""

    def _request_authentication(self) -> None:
        if not self.server_capabilities & CLIENT.SSL:  # type: ignore[attr-defined]
            raise pymysql.OperationalError(CR.CR_SSL_CONNECTION_ERROR, "the server has no TLS")
        super()._request_authentication()  # type: ignore[misc]


class Session(Database):
    def __init__(self, connection: Connection) -> None:
        self._id = connection.id
        options = connection.options(_Options)
        try:
            tls = options.tls()
        except OSError as error:
            raise PipelineError(f"connection '{self._id}' has bad TLS files: {error}") from None
        with self._errors():
            self._link = (_EncryptedConnection if tls else pymysql.Connection)(
                host=connection.host,
                port=connection.port or 3306,
                unix_socket=options.unix_socket,
                user=connection.login,
                password=(connection.password or "").encode(),
                database=connection.schema,
                charset="utf8mb4",
                conv={kind: read for kind, read in conversions.items() if kind not in _AS_TEXT},
                ssl=tls,
                ssl_disabled=options.ssl_mode == "DISABLED",
                connect_timeout=options.connect_timeout,
                read_timeout=options.query_timeout,
                write_timeout=options.query_timeout,
                init_command=(
                    f"SET time_zone = '+00:00', sql_mode = '{_SQL_MODE}', "
                    f"lock_wait_timeout = {options.lock_timeout}, "
                    f"innodb_lock_wait_timeout = {options.lock_timeout}, "
                    f"wait_timeout = {options.idle_timeout}, "
                    f"net_write_timeout = {options.idle_timeout}"
                ),
            )
        # By default, others' writes to an adopted table would wait for a refresh, or fail it.
        self.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
        [(version,)] = self.execute("SELECT version()")
        self.flavour = "mariadb" if "mariadb" in version.lower() else "mysql"

    def execute(self, sql: str) -> Sequence[Row]:
        with self._errors(), self._link.cursor() as cursor:
            cursor.execute(sql)
            return list(cursor.fetchall())

    def pages(self, sql: str) -> Iterator[Sequence[Row]]:
        with self._errors():
            cursor = self._link.cursor(SSCursor)
            cursor.execute(sql)
            while page := cursor.fetchmany(PAGE_ROWS):
                yield page

    def close(self) -> None:
        with suppress(pymysql.Error):
            self._link.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except pymysql.Error as error:
            refused = isinstance(error.__context__, ssl.SSLCertVerificationError)
            lost = isinstance(error, pymysql.InterfaceError) or error.args[0] in _TRANSIENT
            kind = TransientError if lost and not refused else ServiceError
            raise kind(f"{self._id}: {error.args[-1] or 'the connection was lost'}") from error
