from django.db import models
from django.utils import timezone

from rulebooks.terms import Term


class Contestant(Term):
    PLAIN = "plain", "Plain reader"
    LLM = "model", "Model reader"
    FLOOR = "floor", "Floor"


class Run(models.Model):
    """One reader's grades on one corpus."""

    # Two runs can be compared only if all of these are the same.
    LIKENESS = ("reader", "corpus_digest", "rulebook", "provider", "model", "prompt_id")

    ran_at = models.DateTimeField(default=timezone.now)
    reader = models.CharField(max_length=5, choices=Contestant.choices)
    corpus = models.CharField(max_length=300)
    corpus_digest = models.CharField(max_length=64)
    rulebook = models.CharField(max_length=60)
    provider = models.CharField(max_length=20, blank=True)
    model = models.CharField(max_length=200, blank=True)
    prompt_id = models.CharField(max_length=12, blank=True)

    # The Grades, with the first mistakes only, and why each unanswered record was refused.
    grades = models.JSONField()
    bands = models.JSONField(default=dict)
    breaches = models.JSONField(default=list)
    seconds = models.FloatField()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Run {self.pk}"

    def last_like(self) -> "Run | None":
        like = Run.objects.filter(**{name: getattr(self, name) for name in self.LIKENESS})
        return (like.filter(pk__lt=self.pk) if self.pk else like).first()
