import datetime

import django.core.validators
import django.db.models.deletion
import django.db.models.functions.text
from django.conf import settings
from django.db import migrations, models

import batches.domain.history.rises
import batches.domain.lifecycle
import batches.domain.watchers.terms
import batches.lib.clock
import batches.models.feeds
import batches.models.fields
import batches.models.stores
import batches.readers.records.record
import batches.readers.roles
import rulebooks.terms


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("rulebooks", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("price_change", "Price Change"),
                            ("promotion_start", "Promotion Start"),
                            ("promotion_end", "Promotion End"),
                        ],
                        default="price_change",
                        max_length=16,
                    ),
                ),
                ("reference", models.CharField(db_index=True, max_length=120)),
                ("effective_on", models.DateField(db_index=True)),
                ("note", models.TextField(blank=True)),
                ("key", models.CharField(default="text", max_length=4)),
                ("model_read", models.BooleanField(default=False)),
                ("digest", models.CharField(db_index=True, max_length=64)),
                ("item_count", models.PositiveIntegerField()),
                ("unread_rows", models.PositiveIntegerField(default=0)),
                ("received_at", models.DateTimeField(default=batches.lib.clock.now)),
                ("taken_at", models.DateTimeField(null=True)),
            ],
            options={
                "verbose_name_plural": "batches",
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Capture",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("surface", models.CharField(choices=rulebooks.terms.Surface.choices, max_length=8)),
                ("full", models.BooleanField()),
                ("confirms_tags", models.BooleanField(default=False)),
                ("model_read", models.BooleanField(default=False)),
                ("received_at", models.DateTimeField()),
                ("taken_at", models.DateTimeField()),
                (
                    "taken_from",
                    models.CharField(
                        choices=[
                            ("stated", "Stated"),
                            ("file_name", "From the file name"),
                            ("assumed", "Assumed from its arrival"),
                        ],
                        max_length=10,
                    ),
                ),
                ("holds_from", models.DateTimeField()),
                ("news_at", models.DateTimeField()),
                (
                    "health",
                    models.CharField(
                        choices=batches.domain.watchers.terms.Health.choices, default="cold_start", max_length=12
                    ),
                ),
                ("accepted", models.BooleanField(default=False)),
                ("measures", models.JSONField(default=list)),
                ("figures", models.JSONField(default=dict)),
                ("repeats", models.PositiveIntegerField(default=0)),
                ("columns", models.JSONField(default=dict)),
                ("items", models.PositiveIntegerField()),
                ("extract", models.CharField(max_length=64)),
                ("digest", models.CharField(max_length=64)),
                ("in_history", models.BooleanField(default=False)),
                ("prepared_change", models.BinaryField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="CyclingMark",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("item_ref", models.CharField(max_length=300)),
                ("unit", models.CharField(max_length=30)),
                ("since", models.DateField()),
            ],
        ),
        migrations.CreateModel(
            name="Feed",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "code",
                    models.SlugField(help_text="Names the feed in the API and in the watched folder.", unique=True),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "role",
                    models.CharField(choices=batches.readers.roles.Role.choices, max_length=12, verbose_name="holds"),
                ),
                (
                    "chain_wide",
                    models.BooleanField(
                        default=False,
                        help_text="As for a single web shop. A fault on it is one finding for all affected stores.",
                        verbose_name="one price list for all its stores",
                    ),
                ),
                (
                    "file_pattern",
                    models.CharField(
                        blank=True,
                        help_text="Where each store sends its own file: its name, such as till_{store}_*.csv.",
                        max_length=200,
                        validators=[batches.models.feeds.validate_pattern],
                    ),
                ),
                (
                    "preset",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("google-merchant", "google-merchant"),
                            ("shopify", "shopify"),
                            ("woocommerce", "woocommerce"),
                            ("square", "square"),
                            ("magento", "magento"),
                        ],
                        help_text="Used if it has no profile.",
                        max_length=20,
                    ),
                ),
                (
                    "reader",
                    models.CharField(
                        choices=batches.readers.records.record.Reader.choices,
                        default="plain",
                        help_text="For batch records. A model is never sent their contact details.",
                        max_length=5,
                    ),
                ),
                (
                    "expected_by",
                    models.TimeField(
                        blank=True,
                        help_text="The store's local time from which a file is late. Blank means opening time.",
                        null=True,
                    ),
                ),
                (
                    "partial",
                    models.BooleanField(
                        default=False, help_text="An absent item is not missing.", verbose_name="files are partial"
                    ),
                ),
                ("exports_tomorrow", models.BooleanField(default=False, verbose_name="exports tomorrow's prices")),
                (
                    "confirms_tags",
                    models.BooleanField(
                        default=False, help_text="For electronic labels, whose export says what the shelf really shows."
                    ),
                ),
                ("thresholds", models.JSONField(default=dict, editable=False)),
                (
                    "active",
                    models.BooleanField(default=True, help_text="An inactive feed takes no files and is never late."),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="ModelCall",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("provider", models.CharField(max_length=20)),
                ("model", models.CharField(max_length=200)),
                ("started_at", models.DateTimeField(db_index=True, default=batches.lib.clock.now)),
                (
                    "outcome",
                    models.CharField(
                        choices=[("unfinished", "Unfinished"), ("answered", "Answered"), ("failed", "Failed")],
                        default="unfinished",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("milliseconds", models.PositiveIntegerField(null=True)),
                ("input_tokens", models.PositiveIntegerField(null=True)),
                ("output_tokens", models.PositiveIntegerField(null=True)),
                ("cost", batches.models.fields.MoneyField(editable=False, null=True)),
                ("currency", models.CharField(max_length=3)),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="ModelTerms",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "daily_calls",
                    models.PositiveIntegerField(
                        default=500,
                        help_text="From midnight UTC, over all workers, with retries. Zero stops all calls.",
                        validators=[django.core.validators.MaxValueValidator(1000000)],
                        verbose_name="calls a day",
                    ),
                ),
                (
                    "currency",
                    models.CharField(default="USD", max_length=3, validators=[batches.models.stores.validate_currency]),
                ),
                ("input_rate", batches.models.fields.MoneyField(editable=False, null=True)),
                ("output_rate", batches.models.fields.MoneyField(editable=False, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="SavedProfile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.SlugField(unique=True)),
                (
                    "settings",
                    models.JSONField(blank=True, default=dict, validators=[batches.models.feeds.validate_profile]),
                ),
            ],
            options={
                "verbose_name": "profile",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="SeriesToJudge",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("item_ref", models.CharField(blank=True, max_length=300)),
            ],
        ),
        migrations.CreateModel(
            name="Setup",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("watcher_thresholds", models.JSONField(default=dict)),
                ("rise_thresholds", models.JSONField(default=dict)),
                ("catalogue_version", models.UUIDField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="SourceFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("role", models.CharField(choices=batches.readers.roles.Role.choices, max_length=12)),
                ("name", models.CharField(max_length=255)),
                ("sha256", models.CharField(db_index=True, max_length=64)),
                ("size", models.BigIntegerField()),
                ("profile_settings", models.JSONField(default=dict)),
                ("pruned", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Store",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "code",
                    models.CharField(
                        help_text="As it appears in files and file names.",
                        max_length=30,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z0-9][A-Za-z0-9_-]{0,29}\\Z",
                                "A store code has up to 30 letters, digits, hyphens and underscores.",
                            )
                        ],
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=100)),
                ("region", models.CharField(blank=True, max_length=100)),
                (
                    "currency",
                    models.CharField(
                        help_text="An ISO 4217 code, such as EUR.",
                        max_length=3,
                        validators=[batches.models.stores.validate_currency],
                    ),
                ),
                ("time_zone", models.CharField(max_length=64, validators=[batches.models.stores.validate_time_zone])),
                (
                    "surfaces",
                    batches.models.fields.SurfacesField(
                        default=("shelf", "pos", "digital"), help_text="Where this store shows a price."
                    ),
                ),
                (
                    "opens_at",
                    models.TimeField(
                        default=datetime.time(7, 0),
                        help_text="Files are late from then, unless their feed has its own hour.",
                    ),
                ),
            ],
            options={
                "ordering": ["code"],
            },
        ),
        migrations.CreateModel(
            name="SurfaceState",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("surface", models.CharField(choices=rulebooks.terms.Surface.choices, max_length=8)),
                ("code", models.CharField(max_length=100)),
                ("is_barcode", models.BooleanField(default=False)),
                ("price", batches.models.fields.MoneyField(editable=False, null=True)),
                ("on_sale", models.BooleanField(null=True)),
                ("valid_from", models.DateTimeField()),
                ("line", models.PositiveIntegerField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("unconfirmed", "Awaits confirmation"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=12,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("progress", models.CharField(blank=True, max_length=400)),
                ("outcome", models.JSONField(default=list)),
                ("fingerprint", models.CharField(max_length=64, null=True, unique=True)),
                ("received_at", models.DateTimeField(default=batches.lib.clock.now)),
                ("finished_at", models.DateTimeField(null=True)),
                ("dismissed_at", models.DateTimeField(null=True)),
                ("taken_at", models.DateTimeField(null=True)),
                ("partial", models.BooleanField(default=False)),
                (
                    "reader",
                    models.CharField(
                        choices=batches.readers.records.record.Reader.choices, default="plain", max_length=5
                    ),
                ),
                ("batch_ref", models.CharField(blank=True, max_length=100)),
                ("effective_on", models.DateField(null=True)),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, unique=True)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Check",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(default=1)),
                ("received_at", models.DateTimeField(default=batches.lib.clock.now)),
                ("replaced_at", models.DateTimeField(null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("not_due", "Not yet due"),
                            ("waiting", "Waiting for files"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("superseded", "Superseded"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("checked_at", models.DateTimeField(null=True)),
                ("watched_until", models.DateTimeField(db_index=True, null=True)),
                ("waiting_for", batches.models.fields.SurfacesField(blank=True, default=())),
                ("late", batches.models.fields.SurfacesField(blank=True, default=())),
                ("results_digest", models.CharField(blank=True, max_length=32)),
                (
                    "last_route",
                    models.CharField(choices=rulebooks.terms.Route.choices, default="unknown", max_length=8),
                ),
                ("counts", models.JSONField(default=dict)),
                ("exceptions", models.PositiveIntegerField(default=0)),
                ("records_to_open", models.PositiveIntegerField(default=0)),
                ("advisories", models.PositiveIntegerField(default=0)),
                ("superseded_items", models.PositiveIntegerField(default=0)),
                ("unconfirmed_tags", models.PositiveIntegerField(default=0)),
                ("cleared_on_unconfirmed_tags", models.PositiveIntegerField(default=0)),
                ("pruned", models.BooleanField(default=False)),
                ("shelf_faults", models.PositiveIntegerField(default=0)),
                ("pos_faults", models.PositiveIntegerField(default=0)),
                ("digital_faults", models.PositiveIntegerField(default=0)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="checks", to="batches.batch"
                    ),
                ),
                ("captures", models.ManyToManyField(related_name="checks", to="batches.capture")),
                (
                    "replaces",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replacement",
                        to="batches.check",
                    ),
                ),
                (
                    "requested_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "rulebook",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="checks",
                        to="rulebooks.rulebookversion",
                    ),
                ),
                (
                    "record",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="batches.sourcefile",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="AlignedBlock",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField()),
                ("replaced_at", models.DateTimeField(null=True)),
                ("compared", batches.models.fields.SurfacesField(default=())),
                ("tags_confirmed", models.BooleanField()),
                ("size", models.PositiveIntegerField()),
                ("first_item", models.BigIntegerField()),
                ("last_item", models.BigIntegerField()),
                ("packed", models.BinaryField()),
                (
                    "digital_capture",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="batches.capture",
                    ),
                ),
                (
                    "pos_capture",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="batches.capture",
                    ),
                ),
                (
                    "shelf_capture",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="batches.capture",
                    ),
                ),
                (
                    "batch_check",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="aligned_blocks",
                        to="batches.check",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="capture",
            name="feed",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="captures",
                to="batches.feed",
            ),
        ),
        migrations.CreateModel(
            name="FeedAlert",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("suspect", "Suspect file"), ("unreadable", "Unreadable file"), ("late", "Late")],
                        max_length=10,
                    ),
                ),
                ("surface", models.CharField(blank=True, choices=rulebooks.terms.Surface.choices, max_length=8)),
                ("message", models.TextField()),
                ("opened_at", models.DateTimeField(default=batches.lib.clock.now)),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "capture",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="batches.capture"
                    ),
                ),
                (
                    "feed",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="alerts", to="batches.feed"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="FeedEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("verdict", "Verdict"),
                            ("late", "Late"),
                            ("accepted", "New normal accepted"),
                            ("repair_proposed", "Repair Proposed"),
                            ("repair_approved", "Repair Approved"),
                            ("repair_declined", "Repair Declined"),
                            ("thresholds", "Thresholds changed"),
                        ],
                        max_length=16,
                    ),
                ),
                ("surface", models.CharField(blank=True, choices=rulebooks.terms.Surface.choices, max_length=8)),
                ("verdict", models.CharField(blank=True, max_length=12)),
                ("note", models.TextField(blank=True)),
                ("at", models.DateTimeField(default=batches.lib.clock.now)),
                (
                    "actor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "capture",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="batches.capture",
                    ),
                ),
                (
                    "feed",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="events", to="batches.feed"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Incident",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("missed", "A surface missed a batch"),
                            ("no_prices", "A surface's prices did not come"),
                            ("late", "A surface's file is late"),
                            ("suspect", "A surface's file is suspect"),
                            ("item", "An item fails across stores"),
                        ],
                        max_length=10,
                    ),
                ),
                ("batch_ref", models.CharField(blank=True, max_length=120)),
                ("effective_on", models.DateField()),
                ("subject", models.CharField(max_length=100)),
                ("opened_at", models.DateTimeField(default=batches.lib.clock.now)),
                ("stale", models.BooleanField(default=True)),
                ("unsettled", models.PositiveIntegerField(default=0)),
                ("still_open", models.PositiveIntegerField(default=0)),
                ("overcharges", models.PositiveIntegerField(default=0)),
                ("store_count", models.PositiveIntegerField(default=0)),
                ("first_store", models.CharField(blank=True, max_length=30)),
                ("whole", models.JSONField(default=dict)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("unsettled__gt", 0)),
                        fields=["-overcharges", "-unsettled"],
                        name="incidents_worst_first",
                    ),
                    models.Index(condition=models.Q(("stale", True)), fields=["id"], name="stale_incidents"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("effective_on", "batch_ref", "kind", "subject"), name="one_incident_per_cause"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("read_upload", "Read Upload"),
                            ("watch_hours", "Watch Hours"),
                            ("check_store", "Check Store"),
                            ("store_history", "Store History"),
                            ("chain_history", "Chain History"),
                        ],
                        max_length=16,
                    ),
                ),
                ("target", models.BigIntegerField()),
                ("lane", models.BigIntegerField(null=True)),
                ("wanted", models.BooleanField(default=False)),
                ("run_at", models.DateTimeField(db_index=True, null=True)),
                ("turn_at", models.DateTimeField(null=True)),
                ("checked_up_to", models.BigIntegerField(default=0)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("claim", models.UUIDField(db_index=True, null=True)),
                ("claimed_by", models.CharField(blank=True, max_length=100)),
                ("claimed_pid", models.PositiveIntegerField(null=True)),
                ("claimed_at", models.DateTimeField(null=True)),
                ("claimed_until", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("wanted", True)), fields=["turn_at", "id"], name="waiting_jobs")
                ],
                "constraints": [models.UniqueConstraint(fields=("kind", "target"), name="one_job_per_target")],
            },
        ),
        migrations.CreateModel(
            name="Landing",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seen_at", models.DateTimeField()),
                (
                    "feed",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="landings", to="batches.feed"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.PositiveSmallIntegerField(choices=[(1, "Viewer"), (2, "Desk"), (3, "Manager")], default=2),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Product",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("code", models.CharField(max_length=100)),
                ("description", models.CharField(blank=True, max_length=300)),
                ("listed", models.BooleanField(default=False, verbose_name="in the catalogue")),
                (
                    "surfaces",
                    batches.models.fields.SurfacesField(
                        blank=True, default=(), help_text="Where it is sold. None ticked means everywhere."
                    ),
                ),
                ("aisle", models.CharField(blank=True, max_length=40)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("code",), name="one_product_per_code")],
            },
        ),
        migrations.CreateModel(
            name="Placement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("surfaces", batches.models.fields.SurfacesField(blank=True, default=())),
                ("aisle", models.CharField(blank=True, max_length=40)),
                (
                    "product",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="placements", to="batches.product"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Observation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("price", batches.models.fields.MoneyField(editable=False)),
                ("printed", models.CharField(max_length=60)),
                ("seen_at", models.DateTimeField(default=batches.lib.clock.now)),
                (
                    "seen_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "product",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="observations", to="batches.product"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("item_ref", models.CharField(max_length=100)),
                ("description", models.CharField(blank=True, max_length=300)),
                ("previous_price", batches.models.fields.MoneyField(editable=False, null=True)),
                ("batch_price", batches.models.fields.MoneyField(editable=False, null=True)),
                ("line", models.PositiveIntegerField(null=True)),
                ("previous_printed", models.TextField(blank=True)),
                ("batch_printed", models.TextField(blank=True)),
                ("conflicting", models.BooleanField(default=False)),
                ("marks", batches.models.fields.FlagsField(default=())),
                (
                    "batch",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="items",
                        to="batches.batch",
                    ),
                ),
                (
                    "product",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="items",
                        to="batches.product",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Alias",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("code", models.CharField(max_length=100, unique=True)),
                (
                    "product",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="aliases", to="batches.product"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "aliases",
            },
        ),
        migrations.CreateModel(
            name="PromotionList",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("batch_ref", models.CharField(blank=True, max_length=120)),
                ("taken_at", models.DateTimeField()),
                ("digest", models.CharField(max_length=64)),
                (
                    "complete_for",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="batches.feed"
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="promotion_lists",
                        to="batches.sourcefile",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Promotion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("scope", models.CharField(choices=rulebooks.terms.Scope.choices, max_length=8)),
                ("price", batches.models.fields.MoneyField(editable=False)),
                ("starts_on", models.DateField(null=True)),
                ("ends_on", models.DateField(null=True)),
                ("line", models.PositiveIntegerField()),
                ("printed", models.TextField()),
                (
                    "product",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="promotions", to="batches.product"
                    ),
                ),
                (
                    "promotion_list",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="promotions",
                        to="batches.promotionlist",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Result",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField()),
                ("replaced_at", models.DateTimeField(null=True)),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("judged", "Judged"),
                            ("waiting", "Waiting"),
                            ("superseded", "Superseded"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        max_length=10,
                    ),
                ),
                ("status", models.CharField(blank=True, choices=rulebooks.terms.Status.choices, max_length=24)),
                ("reason", models.TextField()),
                ("compared", batches.models.fields.SurfacesField(default=())),
                ("shelf_price", batches.models.fields.MoneyField(editable=False, null=True)),
                ("pos_price", batches.models.fields.MoneyField(editable=False, null=True)),
                ("digital_price", batches.models.fields.MoneyField(editable=False, null=True)),
                ("shelf_confirmed_on", models.DateField(null=True)),
                ("pos_activated_on", models.DateField(null=True)),
                ("digital_published_on", models.DateField(null=True)),
                (
                    "promotion_scope",
                    models.CharField(choices=rulebooks.terms.Scope.choices, default="none", max_length=8),
                ),
                ("promotion_price", batches.models.fields.MoneyField(editable=False, null=True)),
                ("worst_gap_minor", models.BigIntegerField(null=True)),
                ("overcharge_minor", models.BigIntegerField(null=True)),
                ("surfaces_at_issue", batches.models.fields.SurfacesField(default=())),
                (
                    "propagation",
                    models.CharField(blank=True, choices=rulebooks.terms.Propagation.choices, max_length=8),
                ),
                ("advisory", models.BooleanField(default=False)),
                ("flags", batches.models.fields.FlagsField(default=())),
                ("fingerprint", models.BigIntegerField()),
                ("shelf_line", models.IntegerField(null=True)),
                ("pos_line", models.IntegerField(null=True)),
                ("digital_line", models.IntegerField(null=True)),
                ("shelf_printed", models.TextField(blank=True)),
                ("pos_printed", models.TextField(blank=True)),
                ("digital_printed", models.TextField(blank=True)),
                ("evidence", models.JSONField(default=dict, editable=False)),
                (
                    "batch_check",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="results",
                        to="batches.check",
                    ),
                ),
                (
                    "digital_capture",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="batches.capture",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="results",
                        to="batches.item",
                    ),
                ),
                (
                    "observation",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="batches.observation",
                    ),
                ),
                (
                    "pos_capture",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="batches.capture",
                    ),
                ),
                (
                    "shelf_capture",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="batches.capture",
                    ),
                ),
                (
                    "superseded_by",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="batches.check",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("exception", "Exception"),
                            ("record_to_open", "Record to open"),
                            ("advisory", "Advisory"),
                        ],
                        max_length=14,
                        verbose_name="list",
                    ),
                ),
                ("status", models.CharField(choices=rulebooks.terms.Status.choices, max_length=24)),
                ("surfaces", batches.models.fields.SurfacesField(blank=True, default=())),
                ("gap_minor", models.BigIntegerField(default=0)),
                ("overcharging", models.BooleanField(default=False)),
                ("memory", models.JSONField(default=dict, editable=False)),
                ("looks_right", models.BooleanField(default=False)),
                ("awaiting", models.TextField(blank=True)),
                (
                    "state",
                    models.CharField(choices=batches.domain.lifecycle.State.choices, default="open", max_length=16),
                ),
                ("version", models.PositiveIntegerField(default=1)),
                ("times_reopened", models.PositiveIntegerField(default=0)),
                ("opened_at", models.DateTimeField()),
                ("due_at", models.DateTimeField()),
                ("claimed_at", models.DateTimeField(null=True)),
                ("closed_at", models.DateTimeField(null=True)),
                ("updated_at", models.DateTimeField(db_index=True)),
                (
                    "batch",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="findings",
                        to="batches.batch",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "incident",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="findings",
                        to="batches.incident",
                    ),
                ),
                (
                    "product",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="findings",
                        to="batches.product",
                    ),
                ),
                (
                    "result",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="batches.result",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AffectedStore",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "finding",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="affected",
                        to="batches.finding",
                    ),
                ),
                (
                    "result",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="batches.result",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Action",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("resolve", "Marked resolved"),
                            ("retry", "Retry requested"),
                            ("accept", "Accepted"),
                            ("comment", "Comment"),
                            ("assign", "Owner changed"),
                            ("opened", "Opened"),
                            ("changed", "Fault changed"),
                            ("inconclusive", "Newer data, no proof"),
                            ("reopened", "Reopened"),
                            ("verified", "Verified"),
                            ("reclassified", "Reclassified"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        max_length=12,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("at", models.DateTimeField(default=batches.lib.clock.now)),
                (
                    "actor",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="actions", to="batches.finding"
                    ),
                ),
                (
                    "result",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="batches.result",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Rise",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("item_ref", models.CharField(max_length=300)),
                ("unit", models.CharField(max_length=30)),
                ("description", models.CharField(blank=True, max_length=300)),
                ("day", models.DateField()),
                ("baseline", batches.models.fields.MoneyField(editable=False)),
                ("price", batches.models.fields.MoneyField(editable=False)),
                ("basis_points", models.BigIntegerField()),
                ("severity", models.CharField(choices=batches.domain.history.rises.Severity.choices, max_length=6)),
                ("cycling", models.BooleanField()),
                ("raised_at", models.DateTimeField()),
                ("withdrawn_at", models.DateTimeField(null=True)),
                ("acknowledged_at", models.DateTimeField(null=True)),
                ("note", models.TextField(blank=True)),
                (
                    "acknowledged_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="batches.batch",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="feed",
            name="profile",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="feeds",
                to="batches.savedprofile",
            ),
        ),
        migrations.CreateModel(
            name="Repair",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("proposal", models.JSONField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("proposed", "Proposed"),
                            ("approved", "Approved"),
                            ("declined", "Declined"),
                            ("outdated", "Outdated"),
                        ],
                        default="proposed",
                        max_length=8,
                    ),
                ),
                ("proposed_at", models.DateTimeField(default=batches.lib.clock.now)),
                ("decided_at", models.DateTimeField(null=True)),
                (
                    "decided_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "feed",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="repairs", to="batches.feed"
                    ),
                ),
                (
                    "healthy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="batches.capture"
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="batches.sourcefile"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="PastPrice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("item_ref", models.CharField(max_length=300)),
                ("unit", models.CharField(max_length=30)),
                ("day", models.DateField()),
                ("price", batches.models.fields.MoneyField(editable=False)),
                ("on_promotion", models.BooleanField(null=True)),
                ("description", models.CharField(blank=True, max_length=300)),
                (
                    "file",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="batches.sourcefile",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ModelReading",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("provider", models.CharField(max_length=20)),
                ("model", models.CharField(max_length=200)),
                ("prompt_id", models.CharField(max_length=12)),
                ("sent", models.JSONField(default=list)),
                ("replies", models.JSONField(default=list)),
                ("items", models.JSONField(default=list)),
                ("batch_ref", models.TextField(blank=True)),
                ("effective_on", models.DateField(null=True)),
                ("problems", models.JSONField(default=list)),
                ("confirmed_at", models.DateTimeField(null=True)),
                ("misread", models.JSONField(default=list)),
                (
                    "confirmed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "file",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="reading", to="batches.sourcefile"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FileProblem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("store_code", models.CharField(blank=True, max_length=100)),
                ("line", models.PositiveIntegerField(null=True)),
                ("message", models.TextField()),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="problems", to="batches.sourcefile"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="capture",
            name="file",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="captures", to="batches.sourcefile"
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="file",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="batches", to="batches.sourcefile"
            ),
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "store",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="tally",
                        serialize=False,
                        to="batches.store",
                    ),
                ),
                ("stale", models.BooleanField(default=True)),
                ("totals", models.BinaryField(default=b"")),
                ("fixes_since", models.DateField(null=True)),
            ],
        ),
        migrations.AddConstraint(
            model_name="store",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("code"),
                name="one_store_per_code",
                violation_error_message="A store has this code already.",
            ),
        ),
        migrations.AddField(
            model_name="seriestojudge",
            name="store",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="batches.store",
            ),
        ),
        migrations.AddField(
            model_name="rise",
            name="store",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="batches.store",
            ),
        ),
        migrations.AddField(
            model_name="promotionlist",
            name="stores",
            field=models.ManyToManyField(related_name="promotion_lists", to="batches.store"),
        ),
        migrations.AddField(
            model_name="placement",
            name="store",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="placements", to="batches.store"
            ),
        ),
        migrations.AddField(
            model_name="pastprice",
            name="store",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="batches.store",
            ),
        ),
        migrations.AddField(
            model_name="observation",
            name="store",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="observations", to="batches.store"
            ),
        ),
        migrations.AddField(
            model_name="membership",
            name="store",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="memberships", to="batches.store"
            ),
        ),
        migrations.AddField(
            model_name="landing",
            name="store",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="batches.store"),
        ),
        migrations.AddField(
            model_name="finding",
            name="store",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="findings",
                to="batches.store",
            ),
        ),
        migrations.AddField(
            model_name="feedevent",
            name="store",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="batches.store"
            ),
        ),
        migrations.AddField(
            model_name="feedalert",
            name="store",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="batches.store"
            ),
        ),
        migrations.AddField(
            model_name="feed",
            name="stores",
            field=models.ManyToManyField(
                blank=True, help_text="Choose none for every store.", related_name="feeds", to="batches.store"
            ),
        ),
        migrations.AddField(
            model_name="cyclingmark",
            name="store",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="batches.store",
            ),
        ),
        migrations.AddField(
            model_name="check",
            name="store",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="checks", to="batches.store"
            ),
        ),
        migrations.AddField(
            model_name="capture",
            name="store",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="captures",
                to="batches.store",
            ),
        ),
        migrations.AddField(
            model_name="affectedstore",
            name="store",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="batches.store"),
        ),
        migrations.AddField(
            model_name="surfacestate",
            name="capture",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="batches.capture",
            ),
        ),
        migrations.AddField(
            model_name="surfacestate",
            name="feed",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="batches.feed",
            ),
        ),
        migrations.AddField(
            model_name="surfacestate",
            name="store",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="batches.store",
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="checks",
            field=models.ManyToManyField(related_name="uploads", to="batches.check"),
        ),
        migrations.AddField(
            model_name="upload",
            name="feed",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="uploads", to="batches.feed"
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="sent_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="stores",
            field=models.ManyToManyField(related_name="uploads", to="batches.store"),
        ),
        migrations.AddField(
            model_name="sourcefile",
            name="upload",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="files", to="batches.upload"
            ),
        ),
        migrations.AddField(
            model_name="modelcall",
            name="upload",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="model_calls", to="batches.upload"
            ),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(
                condition=models.Q(("stage", "waiting")), fields=["batch_check"], name="waiting_results"
            ),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(
                condition=models.Q(("replaced_at__isnull", False)),
                fields=["batch_check", "item"],
                name="replaced_results",
            ),
        ),
        migrations.AddConstraint(
            model_name="result",
            constraint=models.UniqueConstraint(
                condition=models.Q(("replaced_at", None)),
                fields=("batch_check", "item"),
                name="one_current_result_per_item",
            ),
        ),
        migrations.AddConstraint(
            model_name="repair",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "proposed")), fields=("feed",), name="one_proposal_per_feed"
            ),
        ),
        migrations.AddIndex(
            model_name="rise",
            index=models.Index(
                condition=models.Q(("acknowledged_at", None), ("withdrawn_at", None)),
                fields=["-day", "-basis_points"],
                name="rises_newest_first",
            ),
        ),
        migrations.AddIndex(
            model_name="rise",
            index=models.Index(condition=models.Q(("batch", None)), fields=["store", "day"], name="rises_unexplained"),
        ),
        migrations.AddConstraint(
            model_name="rise",
            constraint=models.UniqueConstraint(fields=("store", "item_ref", "unit", "day"), name="one_rise_a_day"),
        ),
        migrations.AddConstraint(
            model_name="placement",
            constraint=models.UniqueConstraint(fields=("store", "product"), name="one_placement_per_store_and_product"),
        ),
        migrations.AddConstraint(
            model_name="pastprice",
            constraint=models.UniqueConstraint(
                fields=("store", "item_ref", "unit", "day"), name="one_past_price_a_day"
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("user", "store"), name="one_role_per_user_and_store"),
        ),
        migrations.AddConstraint(
            model_name="landing",
            constraint=models.UniqueConstraint(fields=("feed", "store"), name="one_landing_per_feed_and_store"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["store", "id"], name="findings_of_a_store"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(condition=models.Q(("closed_at", None)), fields=["id"], name="live_findings"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("closed_at", None), ("incident__isnull", False)),
                fields=["store", "incident", "state", "overcharging", "kind", "closed_at"],
                name="live_findings_by_incident",
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("closed_at", None)),
                fields=["product", "state", "kind", "closed_at"],
                name="live_findings_by_item",
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("closed_at", None)), fields=["batch"], name="live_findings_by_batch"
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("closed_at", None)),
                fields=["-overcharging", "-gap_minor", "opened_at", "id"],
                name="findings_worst_first",
            ),
        ),
        migrations.AddConstraint(
            model_name="finding",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed_at", None)), fields=("store", "product"), name="one_live_finding_per_store"
            ),
        ),
        migrations.AddConstraint(
            model_name="finding",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed_at", None), ("store", None)),
                fields=("product",),
                name="one_live_finding_per_chain",
            ),
        ),
        migrations.AddIndex(
            model_name="feedalert",
            index=models.Index(
                condition=models.Q(("closed_at", None)), fields=["feed", "store"], name="standing_feed_alerts"
            ),
        ),
        migrations.AddConstraint(
            model_name="cyclingmark",
            constraint=models.UniqueConstraint(fields=("store", "item_ref", "unit"), name="one_cycling_mark"),
        ),
        migrations.AddConstraint(
            model_name="check",
            constraint=models.UniqueConstraint(
                condition=models.Q(("replaced_at", None)),
                fields=("store", "batch"),
                name="one_check_per_store_and_batch",
            ),
        ),
        migrations.AddIndex(
            model_name="capture",
            index=models.Index(
                fields=["store", "surface", "-holds_from", "-taken_at", "-id"], name="captures_newest_first"
            ),
        ),
        migrations.AddIndex(
            model_name="capture",
            index=models.Index(fields=["feed", "-holds_from"], name="captures_of_a_feed"),
        ),
        migrations.AddIndex(
            model_name="capture",
            index=models.Index(
                condition=models.Q(("in_history", False)), fields=["store"], name="captures_not_in_history"
            ),
        ),
        migrations.AddConstraint(
            model_name="affectedstore",
            constraint=models.UniqueConstraint(fields=("finding", "store"), name="one_row_per_affected_store"),
        ),
        migrations.AddIndex(
            model_name="surfacestate",
            index=models.Index(fields=["store", "code", "surface"], name="states_by_store_and_code"),
        ),
    ]
