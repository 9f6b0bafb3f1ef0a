from .batches import Batch, Item, Promotion, PromotionList
from .captures import Capture, Observation, SurfaceState
from .catalogue import Alias, Placement, Product
from .checks import Check, Result
from .feeds import Feed, SavedProfile
from .findings import Action, AffectedStore, Finding, Incident
from .jobs import Job, Worker
from .readings import ModelCall, ModelReading, ModelTerms
from .stores import Access, Membership, Store
from .uploads import FileProblem, SourceFile, Upload

__all__ = [
    "Access", "Action", "AffectedStore", "Alias", "Batch", "Capture", "Check", "Feed", "FileProblem", "Finding",
    "Incident", "Item", "Job", "Membership", "ModelCall", "ModelReading", "ModelTerms", "Observation", "Placement",
    "Product", "Promotion", "PromotionList",
    "Result", "SavedProfile", "SourceFile", "Store", "SurfaceState", "Upload", "Worker",
]  # fmt: skip
