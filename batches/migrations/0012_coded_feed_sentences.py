from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("batches", "0011_check_the_whole_store")]

    operations = [
        migrations.RenameField("feedalert", "message", "coded_message"),
        migrations.RenameField("feedevent", "note", "stored_note"),
    ]
