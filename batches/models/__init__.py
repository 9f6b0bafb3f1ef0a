from .audits import Audit, AuditItem
from .batches import Batch, Item, Promotion, PromotionList
from .captures import Capture, Observation, Reprint, SurfaceState, ZonePrice
from .catalogue import Alias, Placement, Product
from .checks import Check, StoreDay, StoreRun
from .feeds import Feed, SavedProfile
from .findings import Action, AffectedStore, Finding
from .health import FeedAlert, FeedEvent, Repair
from .incidents import Incident
from .jobs import Job, Worker
from .notices import Channel, Delivery, Event, ToldReadiness, ToldTrouble
from .readings import LlmCall, LlmReading, LlmTerms
from .results import Result
from .rises import CyclingMark, PastPrice, Rise, SeriesToJudge
from .sales import ItemSales, NegativeLine, Overcharge, SalesFile
from .setup import Setup
from .sources import FeedSource, RemoteFile
from .stores import Access, Membership, RegionRole, Store
from .tallies import DayTally, Tally
from .unread import CodeDecision, ReadList, UnknownCode, Unread
from .uploads import FileProblem, PendingFile, SourceFile, Upload
from .withdrawals import Withdrawal

__all__ = [
    "Access",
    "Action",
    "AffectedStore",
    "Alias",
    "Audit",
    "AuditItem",
    "Batch",
    "Capture",
    "Channel",
    "Check",
    "CodeDecision",
    "CyclingMark",
    "DayTally",
    "Delivery",
    "Event",
    "Feed",
    "FeedAlert",
    "FeedEvent",
    "FeedSource",
    "FileProblem",
    "Finding",
    "Incident",
    "Item",
    "ItemSales",
    "Job",
    "LlmCall",
    "LlmReading",
    "LlmTerms",
    "Membership",
    "NegativeLine",
    "Observation",
    "Overcharge",
    "PastPrice",
    "PendingFile",
    "Placement",
    "Product",
    "Promotion",
    "PromotionList",
    "ReadList",
    "RegionRole",
    "RemoteFile",
    "Repair",
    "Reprint",
    "Result",
    "Rise",
    "SalesFile",
    "SavedProfile",
    "SeriesToJudge",
    "Setup",
    "SourceFile",
    "Store",
    "StoreDay",
    "StoreRun",
    "SurfaceState",
    "Tally",
    "ToldReadiness",
    "ToldTrouble",
    "UnknownCode",
    "Unread",
    "Upload",
    "Withdrawal",
    "Worker",
    "ZonePrice",
]  # fmt: skip
