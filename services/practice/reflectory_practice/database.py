"""Open the database, and bring it up to date."""

import hmac
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from platformdirs import user_data_path
from sqlalchemy import URL, Connection, Engine, create_engine, event, insert, make_url, select, text
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import sessionmaker

from reflectory_practice.tables import Seal
from reflectory_shared.errors import SetupError
from reflectory_shared.settings import Settings

BUSY_TIMEOUT_S = 30


class Database:
    def __init__(self, settings: Settings) -> None:
        self._secret = settings.secret_key.get_secret_value() if settings.secret_key else _own_key()
        try:
            self.engine = _engine(settings)
            with self.engine.begin() as connection:
                _migrate(connection)
                self._check_seal(connection)
        except (SQLAlchemyError, ImportError) as error:  # Its message may hold the password.
            kind = type(error).__name__
            raise SetupError(
                f"Cannot open the database ({kind}). Check REFLECTORY_DATABASE_URL."
            ) from None
        self.transaction = sessionmaker(self.engine, expire_on_commit=False).begin

    def keyed_hash(self, text: str) -> str:
        return hmac.new(self._secret.encode(), text.encode(), "sha256").hexdigest()

    def _check_seal(self, connection: Connection) -> None:
        ours, stored = self.keyed_hash("seal"), connection.scalar(select(Seal.value))
        if not stored:
            connection.execute(insert(Seal).values(value=ours))
        elif stored != ours:
            raise SetupError(
                "The database was made with another secret key, without which no student can "
                "sign in. Restore REFLECTORY_SECRET_KEY, or the file secret.key."
            )


def _folder() -> Path:
    folder = user_data_path("reflectory")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def _own_key() -> str:
    path = _folder() / "secret.key"
    with suppress(FileExistsError), path.open("x", encoding="ascii") as file:
        path.chmod(0o600)
        file.write(secrets.token_urlsafe(32))
    return path.read_text(encoding="ascii").strip()


def _engine(settings: Settings) -> Engine:
    if settings.database_url:
        url = make_url(settings.database_url.get_secret_value())
    else:
        url = URL.create("sqlite", database=str(_folder() / "practice.db"))
    if url.get_backend_name() in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
        return create_engine(url, hide_parameters=True, pool_pre_ping=True, max_overflow=40)
    if url.get_backend_name() != "sqlite":
        raise SetupError("REFLECTORY_DATABASE_URL must start with sqlite:/// or postgresql://.")

    # With one connection, transactions wait in a fair line, and not by polling the file's lock.
    options = {"timeout": BUSY_TIMEOUT_S, "isolation_level": None}
    engine = create_engine(
        url, hide_parameters=True, connect_args=options, pool_size=1, max_overflow=0
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")

    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
    return engine


def _migrate(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":  # Replicas may start at the same moment.
        connection.execute(text("SELECT pg_advisory_xact_lock(1)"))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "reflectory_practice:migrations")
    try:
        command.upgrade(config, "head")
    except CommandError:
        raise SetupError("A newer Reflectory made this database. Upgrade to it.") from None
