"""A Cassandra session that reads several queries at once, on the provider's connection type."""

import ssl
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from retally.clients.connections import Connection
from retally.errors import PipelineError, ServiceError, TransientError

try:
    import cassandra
    from cassandra import cluster, policies
    from cassandra.auth import PlainTextAuthProvider
    from cassandra.connection import ConnectionException
    from cassandra.protocol import ErrorMessage, RequestValidationException
    from cassandra.query import tuple_factory
except ImportError as error:
    raise PipelineError(
        f"Cassandra needs the package {error.name}: "
        "pip install 'airflow-provider-retally[cassandra]'"
    ) from None

type Row = tuple[Any, ...]
_Positive = Annotated[int, Meta(ge=1)]

_REFUSALS = (
    cassandra.AuthenticationFailed,
    cassandra.RequestValidationException,
    cassandra.ReadFailure,
    RequestValidationException,
    ssl.SSLCertVerificationError,
)
_FAULTS = (cassandra.DriverException, cluster.NoHostAvailable, ConnectionException, ErrorMessage)


class _Tls(Struct, frozen=True):
    ca_certs: str | None = None
    certfile: str | None = None
    keyfile: str | None = None
    ciphers: str | None = None
    cert_reqs: Literal[0, 1, 2] = 2
    check_hostname: bool = True
    server_hostname: str | None = None

    def context(self) -> ssl.SSLContext:
        context = ssl.create_default_context(cafile=self.ca_certs)
        context.check_hostname = self.check_hostname and bool(self.cert_reqs)
        context.verify_mode = ssl.VerifyMode(self.cert_reqs)
        if self.certfile:
            context.load_cert_chain(self.certfile, self.keyfile)
        if self.ciphers:
            context.set_ciphers(self.ciphers)
        return context


class _Options(Struct, frozen=True):
    load_balancing_policy: str = "TokenAwarePolicy"
    load_balancing_policy_args: dict[str, Any] = {}
    cql_version: str | None = None
    protocol_version: int | None = None
    ssl_options: _Tls | None = None
    # At the driver's LOCAL_ONE, a replica that missed a write would hide that row.
    consistency_level: Literal["LOCAL_ONE", "ONE", "LOCAL_QUORUM", "QUORUM", "ALL"] = "LOCAL_QUORUM"
    connect_timeout: _Positive = 20
    query_timeout: _Positive = 60
    page_rows: _Positive = 5_000
    concurrency: _Positive = 4


class CassandraClient:
    def __init__(self, connection: Connection) -> None:
        self._id = connection.id
        self._keyspace = connection.schema
        self._options = connection.options(_Options)
        with self._errors():
            self._cluster = _cluster(connection, self._options)
            self._session = self._cluster.connect()
        self._session.default_fetch_size = self._options.page_rows

    def close(self) -> None:
        self._cluster.shutdown()

    @property
    def partitioner(self) -> str:
        return str(self._cluster.metadata.partitioner).rpartition(".")[2]

    def describe(self, name: str) -> Any:
        """The driver's metadata of a table or a view. As in CQL, case need not match."""
        space, _, short = name.rpartition(".")
        if not (space := space or self._keyspace or ""):
            raise PipelineError(f"table: write '{name}' as KEYSPACE.NAME")
        spaces = self._cluster.metadata.keyspaces
        keyspace = spaces.get(space) or spaces.get(space.lower())
        tables = {**keyspace.tables, **keyspace.views} if keyspace else {}
        if not (table := tables.get(short) or tables.get(short.lower())):
            raise ServiceError(f"{self._id} has no table {space}.{short}")
        return table

    def pages(self, cql: str, arguments: Iterable[Sequence[object]]) -> Iterator[list[Row]]:
        """The rows of a query for each of `arguments`, which are taken only as they are needed.

        A few pages are always on their way, so the cluster works while the caller does.
        """
        with self._errors():
            prepared = self._session.prepare(cql)
            waiting = map(prepared.bind, arguments)

            def ask(query: Any, state: bytes | None = None) -> tuple[Any, Any]:
                return query, self._session.execute_async(query, paging_state=state)

            under_way = deque(map(ask, islice(waiting, self._options.concurrency)))
            while under_way:
                query, answer = under_way.popleft()
                result = answer.result()
                if result.has_more_pages:
                    under_way.append(ask(query, result.paging_state))
                else:
                    under_way.extend(map(ask, islice(waiting, 1)))
                # An answer is in a reference cycle with its timer, so it would keep its rows until
                # a full collection, which a long read may never set off.
                page = result.current_rows.copy()
                result.current_rows.clear()
                if page:
                    yield page

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except _FAULTS as error:
            by_host = error.errors if isinstance(error, cluster.NoHostAvailable) else {}
            cause = next(iter(by_host.values()), error)
            refused = isinstance(cause, _REFUSALS) or "CERTIFICATE_VERIFY_FAILED" in str(cause)
            raise (ServiceError if refused else TransientError)(f"{self._id}: {cause}") from error


def _cluster(connection: Connection, options: _Options) -> Any:
    more: dict[str, Any] = {}
    if connection.login:
        more["auth_provider"] = PlainTextAuthProvider(connection.login, connection.password or "")
    if options.protocol_version:
        more["protocol_version"] = options.protocol_version
    if tls := options.ssl_options:
        try:
            more["ssl_context"] = tls.context()
        except OSError as error:
            raise PipelineError(
                f"connection '{connection.id}' has bad TLS files: {error}"
            ) from None
        if tls.server_hostname:
            more["ssl_options"] = {"server_hostname": tls.server_hostname}
    profile = cluster.ExecutionProfile(
        _policy(options.load_balancing_policy, options.load_balancing_policy_args),
        consistency_level=cassandra.ConsistencyLevel.name_to_value[options.consistency_level],
        request_timeout=options.query_timeout,
        row_factory=tuple_factory,
    )
    made = cluster.Cluster(
        [host.strip() for host in (connection.host or "127.0.0.1").split(",")],
        connection.port or 9042,
        cql_version=options.cql_version,
        execution_profiles={cluster.EXEC_PROFILE_DEFAULT: profile},
        connect_timeout=options.connect_timeout,
        control_connection_timeout=options.connect_timeout,
        **more,
    )
    if not options.protocol_version:
        # The driver would try two of DataStax's versions first, and warn of each. Set here, and
        # not in the constructor, this can still be negotiated down.
        made.protocol_version = cassandra.ProtocolVersion.V4
    return made


def _policy(name: str, arguments: dict[str, Any]) -> Any:
    match name:
        case "RoundRobinPolicy":
            return policies.RoundRobinPolicy()
        case "DCAwareRoundRobinPolicy":
            remote = int(arguments.get("used_hosts_per_remote_dc", 0))
            return policies.DCAwareRoundRobinPolicy(arguments.get("local_dc", ""), remote)
        case "WhiteListRoundRobinPolicy" if arguments.get("hosts"):
            return policies.WhiteListRoundRobinPolicy(arguments["hosts"])
        case "TokenAwarePolicy":
            child = arguments.get("child_load_balancing_policy", "DCAwareRoundRobinPolicy")
            child_arguments = arguments.get("child_load_balancing_policy_args", {})
            return policies.TokenAwarePolicy(_policy(child, child_arguments))
    raise PipelineError(f"load_balancing_policy: '{name}' is unknown, or lacks its arguments")
