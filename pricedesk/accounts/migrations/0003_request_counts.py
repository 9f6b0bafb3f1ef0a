from django.core.management import call_command
from django.db import migrations


def make_table(apps: object, schema_editor: object) -> None:
    call_command("createcachetable", verbosity=0)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_connections")]
    operations = [migrations.RunPython(make_table, migrations.RunPython.noop)]
