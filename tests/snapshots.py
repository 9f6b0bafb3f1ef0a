"""Build a costly fixture once in each process, and give every later test a copy."""

from copy import deepcopy
from functools import wraps

from django.apps import apps
from django.db import connection

from batches.lib import clock


def built_once(build):
    """For a fixture that builds on a new `world`, and leaves nothing but rows, stored files and the time.

    Stored files are named by their content and outlive a test, so they need no copy.
    """
    kept = []

    @wraps(build)
    def fixture(world, **others):
        if not kept:
            result = build(world, **others)
            kept.extend(deepcopy([_rows(), clock.now(), world, result]))
            return result
        rows, now, first_world, result = kept
        _replace_rows(deepcopy(rows))
        clock._stopped_at.set(now)
        vars(world).update(deepcopy(vars(first_world)))
        return deepcopy(result, {id(first_world): world})

    return fixture


def _rows():
    models = (model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy)
    # Django fills these itself, with ids that change after a transactional test.
    ours = (model for model in models if model._meta.app_label not in ("auth", "contenttypes"))
    return {model: list(model._base_manager.all()) for model in ours}


def _replace_rows(rows):
    """Foreign keys are checked at the end of a transaction, so any order will do."""
    with connection.cursor() as cursor:
        for model, objects in rows.items():
            cursor.execute(f"DELETE FROM {model._meta.db_table}")
            model._base_manager.bulk_create(objects)
