"""One ZIP with every table and stored file. It restores to either database, under this release or any later one.

It holds backup.json, tables/APP.MODEL.jsonl with a row on each line, and files/FOLDER/SHA256.
"""

import base64
import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, time
from pathlib import Path
from typing import Any
from uuid import UUID

from django.apps import apps
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import IntegrityError, connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from batches.captures import extracts
from batches.lib import bulk, storage
from batches.models import Capture, SourceFile
from batches.readers.source import Refusal
from pricedesk import __version__

FORMAT = 1
MANIFEST = "backup.json"
# Sign-ins, wake-ups and heartbeats mean nothing on another day.
_PASSING = ("sessions.", "django_q.", "axes.", "batches.worker", "batches.pendingfile")
_IN_USE = ("accounts_user", "batches_store", "batches_upload")
_ROWS_AT_ONCE = 2000

Say = Callable[[str], None]


def back_up(path: Path, say: Say) -> dict[str, Any]:
    """Safe while the server and workers run. The file appears only when it is whole."""
    if path.exists():
        raise Refusal(str(path), "This exists already. Name a new file.")
    if not path.parent.is_dir():
        raise Refusal(str(path), f"There is no folder {path.parent}.")
    try:
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".") as draft:
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                manifest = _write(archive, say)
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    except OSError as error:
        raise Refusal(
            str(path), f"The backup could not be made: {error.strerror} ({error.filename or path})."
        ) from error
    return manifest


def restore(path: Path, say: Say) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            targets = _targets(path, manifest)
            say("Making the tables")
            state = MigrationExecutor(connection).migrate(targets)
            _load_files(path, archive, manifest["files"], say)
            with transaction.atomic():
                _load_tables(archive, manifest["tables"], state.apps, say)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, IntegrityError) as error:
        raise Refusal(
            str(path), "This is no whole backup of pricedesk. No data was restored. Copy it again."
        ) from error
    except OSError as error:
        raise Refusal(str(path), f"No data was restored: {error.strerror} ({error.filename}).") from error
    say("Migrating to this release")
    call_command("migrate", verbosity=0)
    return dict(manifest)


def contents(manifest: dict[str, Any]) -> str:
    return f"{sum(table['rows'] for table in manifest['tables'].values()):,} rows and {len(manifest['files']):,} files"


def _write(archive: zipfile.ZipFile, say: Say) -> dict[str, Any]:
    tables = {}
    with _snapshot():
        for model in _kept_models(apps):
            say(f"Writing {model._meta.verbose_name_plural}")
            tables[model._meta.label_lower] = _write_table(archive, model)
        files = {
            SourceFile.FOLDER: set(SourceFile.objects.filter(pruned=False).values_list("sha256", flat=True)),
            extracts.FOLDER: set(Capture.with_withdrawn.exclude(extract="").values_list("extract", flat=True)),
        }
    names = [f"{folder}/{sha256}" for folder, hashes in files.items() for sha256 in sorted(hashes)]
    for number, name in enumerate(names, start=1):
        say(f"Copying file {number:,} of {len(names):,}")
        with storage.opened(*name.split("/")) as source, archive.open(f"files/{name}", "w", force_zip64=True) as copy:
            shutil.copyfileobj(source, copy)
    migrations = MigrationExecutor(connection).loader.graph.leaf_nodes()
    manifest = {"format": FORMAT, "version": __version__, "migrations": migrations, "tables": tables, "files": names}
    archive.writestr(MANIFEST, json.dumps(manifest))
    return manifest


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every table as of one moment, with no writer kept waiting."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                yield
            return
        # Our own transactions on SQLite start by taking the write lock.
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _kept_models(registry: Any) -> list[type[models.Model]]:
    tables = set(connection.introspection.table_names())
    found = registry.get_models(include_auto_created=True)
    return [
        m
        for m in found
        if m._meta.db_table in tables and not m._meta.proxy and not m._meta.label_lower.startswith(_PASSING)
    ]


def _write_table(archive: zipfile.ZipFile, model: type[models.Model]) -> dict[str, Any]:
    names, count = [field.attname for field in model._meta.fields], 0
    rows = model._base_manager.order_by("pk").values_list("pk", *names)
    encoder = json.JSONEncoder(default=_as_text, separators=(",", ":"))
    with archive.open(f"tables/{model._meta.label_lower}.jsonl", "w", force_zip64=True) as file:
        page = list(rows[:_ROWS_AT_ONCE])
        while page:
            file.write("".join(f"{encoder.encode(row[1:])}\n" for row in page).encode())
            count += len(page)
            page = list(rows.filter(pk__gt=page[-1][0])[:_ROWS_AT_ONCE])
    return {"columns": names, "rows": count}


def _as_text(value: date | time | UUID | bytes) -> str:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return str(value) if isinstance(value, UUID) else value.isoformat()


def _targets(path: Path, manifest: dict[str, Any]) -> list[tuple[str, str | None]]:
    executor = MigrationExecutor(connection)
    graph, installed = executor.loader.graph, {config.label for config in apps.get_app_configs()}
    targets = [(app, name) for app, name in manifest["migrations"] if app in installed]
    if manifest["format"] > FORMAT or not all(target in graph.nodes for target in targets):
        raise Refusal(str(path), f"This is from a later release, {manifest['version']}. Install that one, or a later.")
    tables = connection.introspection.table_names()
    with connection.cursor() as cursor:
        for table in (table for table in _IN_USE if table in tables):
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                raise Refusal(
                    str(path), "The database has data already. Restore into a new one, or a new PRICEDESK_HOME."
                )
    if set(executor.loader.applied_migrations) - {step for target in targets for step in graph.forwards_plan(target)}:
        raise Refusal(str(path), "The database's tables are newer than the backup's. Restore into one with no tables.")
    return list(targets)


def _load_files(path: Path, archive: zipfile.ZipFile, names: list[str], say: Say) -> None:
    for number, name in enumerate(names, start=1):
        say(f"Copying file {number:,} of {len(names):,}")
        folder, sha256 = name.split("/")
        if (
            folder not in (SourceFile.FOLDER, extracts.FOLDER)
            or storage.keep(folder, ContentFile(archive.read(f"files/{name}"))) != sha256
        ):
            raise Refusal(str(path), f"The stored file {sha256[:12]} is damaged. No data was restored.")


def _load_tables(archive: zipfile.ZipFile, tables: dict[str, Any], registry: Any, say: Say) -> None:
    restored = [model for model in _kept_models(registry) if model._meta.label_lower in tables]
    # Migrations add rows of their own, such as the first rulebook.
    names = [model._meta.db_table for model in restored]
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), names, allow_cascade=True))
    for model in restored:
        say(f"Loading {model._meta.verbose_name_plural}")
        table, fields = tables[model._meta.label_lower], {field.attname: field for field in model._meta.fields}
        with archive.open(f"tables/{model._meta.label_lower}.jsonl") as file:
            for chunk in bulk.chunked(map(json.loads, file), _ROWS_AT_ONCE):
                columns = zip(table["columns"], zip(*chunk, strict=True), strict=True)
                bulk.insert_columns(model, {name: list(map(fields[name].to_python, cells)) for name, cells in columns})
        if model._base_manager.count() != table["rows"]:
            raise ValueError(f"{model._meta.label} lacks rows.")
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), restored):
            cursor.execute(statement)
