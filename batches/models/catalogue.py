from django.db import models

from batches.readers import limits
from batches.readers.tables.catalogue import AISLE_CHARACTERS

from .fields import SurfacesField
from .stores import Store


class Product(models.Model):
    """One thing on sale, made when a batch, a promotion or the catalogue first names it."""

    code = models.CharField(max_length=limits.CODE_CHARACTERS)
    # The catalogue's alone, since every store sees it.
    description = models.CharField(max_length=limits.DESCRIPTION_CHARACTERS, blank=True)
    listed = models.BooleanField("in the catalogue", default=False)
    surfaces = SurfacesField(blank=True, help_text="Where it is sold. None ticked means everywhere.")
    aisle = models.CharField(max_length=AISLE_CHARACTERS, blank=True)
    # A percentage, in millionths.
    tax_rate = models.BigIntegerField(null=True, editable=False)

    class Meta:
        # With unique=True, PostgreSQL would get a second index, for patterns.
        constraints = [models.UniqueConstraint(fields=["code"], name="one_product_per_code")]

    def __str__(self) -> str:
        return f"{self.code} {self.description}".strip()


class Alias(models.Model):
    product = models.ForeignKey(Product, models.CASCADE, related_name="aliases")
    code = models.CharField(max_length=limits.CODE_CHARACTERS, unique=True)

    class Meta:
        verbose_name_plural = "aliases"

    def __str__(self) -> str:
        return self.code


class Placement(models.Model):
    """Where one store differs from the catalogue."""

    product = models.ForeignKey(Product, models.CASCADE, related_name="placements")
    store = models.ForeignKey(Store, models.CASCADE, related_name="placements")
    surfaces = SurfacesField(blank=True)
    aisle = models.CharField(max_length=AISLE_CHARACTERS, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "product"], name="one_placement_per_store_and_product")]

    def __str__(self) -> str:
        return f"{self.product} at {self.store}"
