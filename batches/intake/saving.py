"""Store what was read from an upload, and ask for its stores to be checked."""

from collections import Counter

from batches import jobs
from batches.captures.products import load_catalogue
from batches.domain.catalogue import Catalogue
from batches.jobs.checks import request_checks
from batches.jobs.sales import request_sales_judging
from batches.models import Check, Job, Store
from batches.prices.batches import save_batch
from batches.prices.earlier_batches import under_the_same_file_name, unrevised_elsewhere
from batches.readers.roles import Role
from rulebooks.terms import Surface

from .bundles import send_on
from .captures import SaveOutcome, save_capture
from .catalogue import save_catalogue, save_placements
from .contents import Contents
from .history import save_history, save_sales
from .promotions import save_promotions
from .stores import load_stores


class Saver:
    def __init__(self, contents: Contents) -> None:
        self.contents, self.upload = contents, contents.upload
        self.changed: set[int] = set()
        self.checks: list[Check] = []

    def save(self, job: Job) -> None:
        contents = self.contents
        everywhere = contents.catalogue or contents.store_rows
        stores = list(Store.objects.all()) if everywhere else contents.stores
        # Holding these keeps two uploads for one store, and that store's check, from interleaving.
        held = jobs.lock(Job.Kind.CHECK_STORE, (store.pk for store in stores))
        self.save_stores()
        self.save_catalogue(stores)
        catalogue = load_catalogue() if contents.batches or contents.promotions else Catalogue()
        self.save_batches(catalogue)
        self.save_promotions(catalogue)
        self.save_captures()
        self.save_histories()
        self.send_on_bundles()
        queued = request_checks(self.changed)
        jobs.hand_turn_to_check(job, held)
        self.upload.checks.add(*(self.checks or queued))

    def tell(self, code: str, **figures: object) -> None:
        """See batches.domain.wording."""
        self.upload.outcome.append({"code": code, **figures})

    def save_stores(self) -> None:
        if rows := self.contents.store_rows:
            self.changed |= {store.pk for store in load_stores(rows, self.upload.files.get().name)}
            self.tell("stores_loaded", stores=len(rows))

    def save_catalogue(self, stores: list[Store]) -> None:
        if draft := self.contents.catalogue:
            self.contents.report(draft.file, save_catalogue(draft.rows, draft.columns))
            for store, rows in draft.placements:
                save_placements(rows, store)
            self.changed |= {store.pk for store in stores}
            self.tell("catalogue_loaded", items=len(draft.rows.entries))

    def save_batches(self, catalogue: Catalogue) -> None:
        # By code, reference, revision and day: in how many stores.
        outcomes: Counter[tuple[str, str, int | None, str | None]] = Counter()
        for draft in self.contents.batches:
            parsed, name = draft.parsed, draft.reference
            parsed.merge_repeats(catalogue.identities(parsed))
            if draft.file:
                self.contents.report(draft.file, parsed.problems, draft.store_code)
            begun, held = save_batch(draft, catalogue, {each.reference for each in self.contents.batches})
            self.checks += begun + held
            self.changed |= {check.store_id for check in begun}
            day = None if parsed.effective_from else draft.default_day.isoformat()
            for check in begun:
                code = "revision_stored" if check.revision > 1 else "batch_stored"
                outcomes[f"undated_{code}" if day else code, name, check.revision, day] += 1
            for check in held:
                outcomes[
                    "batch_known" if check.batch.digest == draft.digest else "batch_outdated", name, None, None
                ] += 1
        for (code, name, revision, day), count in outcomes.items():
            self.tell(code, batch=name, revision=revision, day=day, stores=count)
        for code, find in (("stands_elsewhere", unrevised_elsewhere), ("same_file_name", under_the_same_file_name)):
            for name in sorted(set(find(self.upload).values_list("batch__reference", flat=True))) if outcomes else ():
                self.tell(code, batch=name)

    def save_promotions(self, catalogue: Catalogue) -> None:
        stores: set[int] = set()
        for draft in self.contents.promotions:
            for reference in dict.fromkeys(batch.reference for batch in self.contents.batches) or [""]:
                stores |= {store.pk for store in save_promotions(draft, reference, catalogue)}
        self.changed |= stores
        if any(draft.promotions.rows or draft.file.role == Role.PROMOTIONS for draft in self.contents.promotions):
            self.tell("promotions_stored" if stores else "promotions_unchanged", stores=len(stores))

    def save_captures(self) -> None:
        outcomes: Counter[tuple[str, SaveOutcome]] = Counter()
        captures = [each.capture for each in self.contents.captures]
        for each, draft in zip(self.contents.captures, captures, strict=True):
            outcome = save_capture(each, captures)
            stores = {draft.store_id} if draft.store_id else {store.pk for store in self.contents.stores}
            outcomes[draft.surface, outcome] += len(stores)
            if draft.pk:
                self.changed |= stores
                if draft.surface == Surface.SHELF:
                    request_sales_judging(draft.stores(), draft.holds_from)
                if draft.feed_id and not draft.store_id:
                    jobs.request(Job.Kind.CHAIN_HISTORY, [draft.feed_id])
        for (surface, outcome), count in outcomes.items():
            self.tell(f"prices_{outcome.value}", surface=surface, stores=count)

    def send_on_bundles(self) -> None:
        for file, parts in self.contents.bundles.items():
            send_on(file, parts)
            self.tell("unpacked", file=file.name, parts=len(parts.stores))

    def save_histories(self) -> None:
        if drafts := self.contents.histories:
            days, stores = sum(map(save_history, drafts)), sum(len(draft.stores) for draft in drafts)
            self.tell("history_stored", past_prices=days, stores=stores)
            for draft in drafts:
                save_sales(draft)
