from django.db import models

from .feeds import Feed
from .uploads import Upload


class FeedSource(models.Model):
    """Where a feed's files are fetched from."""

    feed = models.OneToOneField(Feed, models.CASCADE, primary_key=True, related_name="source")
    # Less whatever may be secret.
    shown_url = models.TextField()
    sealed_url = models.TextField()
    sealed_secret = models.TextField(blank=True)
    pattern = models.CharField(max_length=200, blank=True)
    # See batches.domain.schedules.
    schedule = models.CharField(max_length=200, blank=True)
    host_key = models.CharField(max_length=60, blank=True)
    pulled_at = models.DateTimeField(null=True)
    # How many files matched then.
    matched = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.shown_url


class RemoteFile(models.Model):
    """A file that a source had when it was last listed."""

    source = models.ForeignKey(FeedSource, models.CASCADE, related_name="files", db_index=False)
    name = models.CharField(max_length=1024)
    # Changes whenever the file does.
    version = models.CharField(max_length=200)
    seen_since = models.DateTimeField()
    # Null once this version has been taken.
    waits_since = models.DateTimeField(null=True)
    # The last that was made of it.
    upload = models.ForeignKey(Upload, models.SET_NULL, null=True, related_name="+", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "name"], name="one_row_per_remote_file")]

    def __str__(self) -> str:
        return self.name
