from .batches import Batch, Item, Promotion, PromotionList
from .blocks import AlignedBlock
from .captures import Capture, Observation, SurfaceState
from .catalogue import Alias, Placement, Product
from .checks import Check, Result
from .feeds import Feed, SavedProfile
from .findings import Action, AffectedStore, Finding, Incident, Tally
from .health import FeedAlert, FeedEvent, Repair
from .jobs import Job, Worker
from .readings import ModelCall, ModelReading, ModelTerms
from .rises import CyclingMark, PastPrice, Rise, SeriesToJudge
from .setup import Setup
from .stores import Access, Membership, Store
from .uploads import FileProblem, Landing, SourceFile, Upload

__all__ = [
    "Access", "Action", "AffectedStore", "Alias", "AlignedBlock", "Batch", "Capture", "Check", "CyclingMark", "Feed",
    "FeedAlert", "FeedEvent", "FileProblem", "Finding", "Incident", "Item", "Job", "Landing", "Membership", "ModelCall",
    "ModelReading", "ModelTerms", "Observation", "PastPrice", "Placement", "Product", "Promotion", "PromotionList",
    "Repair", "Result", "Rise", "SavedProfile", "SeriesToJudge", "Setup", "SourceFile", "Store", "SurfaceState",
    "Tally", "Upload", "Worker",
]  # fmt: skip
