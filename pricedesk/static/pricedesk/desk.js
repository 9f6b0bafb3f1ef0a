"use strict";

function setUpQueue(form, signal) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const boxes = [...form.querySelectorAll("input[name=finding]")];
  const dialog = form.querySelector("dialog");
  const wholeFilter = form.elements.whole_filter;
  const pageBox = form.querySelector("[data-select-page]");
  const button = (kind) => form.querySelector(`[data-act=${kind}]`);
  const currentRow = () => document.activeElement.closest("[data-row]");
  const count = () => (wholeFilter.value ? Number(form.dataset.total) : boxes.filter((box) => box.checked).length);
  let selectedForDialog = false;

  function select(checked, whole) {
    if (checked !== null) boxes.forEach((box) => (box.checked = checked));
    wholeFilter.value = whole ? "on" : "";
    pageBox.checked = whole || (count() > 0 && count() === boxes.length);
    form.querySelector("[data-selected]").textContent = count() ? `${count()} selected` : "Select this page";
    // A person can manage one store and only work another's desk.
    const managed = whole || boxes.some((box) => box.checked && "managed" in box.dataset);
    form.querySelectorAll("[data-act]").forEach((each) => (each.disabled = !count() || ("managed" in each.dataset && !managed)));
  }

  function ask(kind) {
    if (!count()) return;
    const only = count() === 1 && boxes.find((box) => box.checked)?.closest("tr").querySelector("[data-open]").textContent;
    dialog.querySelector("h2").textContent = `${button(kind).dataset.title} ${only || `${count()} findings`}`;
    dialog.querySelectorAll("[data-for]").forEach((part) => (part.hidden = !part.dataset.for.split(" ").includes(kind)));
    form.elements.note.disabled = kind === "assign";
    form.elements.owner.disabled = kind !== "assign";
    form.elements.kind.value = kind;
    dialog.showModal();
  }

  function tickCurrent(checked) {
    const box = currentRow()?.querySelector("input");
    if (!box) return;
    box.checked = checked ?? !box.checked;
    select(null, false);
  }

  // The list comes back as a new page, and the keyboard goes on from the same row, or the one now in its place.
  function remember(row) {
    sessionStorage.setItem(location.href, JSON.stringify([row?.dataset.row, rows.indexOf(row)]));
  }

  function recall() {
    const [id, index] = JSON.parse(sessionStorage.getItem(location.href)) ?? [];
    sessionStorage.removeItem(location.href);
    // A refusal at the top of the page must not be scrolled out of sight.
    const preventScroll = Boolean(document.querySelector("main > [role=status]:not(.success)"));
    (rows.find((row) => row.dataset.row === id) ?? rows[Math.min(index, rows.length - 1)])?.focus({ preventScroll });
  }

  function move(step) {
    rows[Math.min(Math.max(rows.indexOf(currentRow()) + step, 0), rows.length - 1)]?.focus();
  }

  const keys = { j: () => move(1), k: () => move(-1), "/": () => document.querySelector("[name=q]").focus() };
  if (dialog) {
    keys.x = () => tickCurrent();
    for (const [key, kind] of Object.entries({ e: "resolve", r: "retry", a: "assign" })) {
      if (!button(kind)) continue;
      keys[key] = () => {
        selectedForDialog = !count();
        if (selectedForDialog) tickCurrent(true);
        ask(kind);
      };
    }
    boxes.forEach((box) => box.addEventListener("change", () => select(null, false)));
    pageBox.addEventListener("change", () => select(pageBox.checked, false));
    form.querySelector("[data-select-all]").addEventListener("click", () => select(true, true));
    dialog.addEventListener("close", () => selectedForDialog && select(false, false));
    dialog.querySelector("[data-close]").addEventListener("click", () => dialog.close());
    document.querySelectorAll("[data-act]").forEach((each) =>
      each.addEventListener("click", () => {
        selectedForDialog = "all" in each.dataset;
        if (selectedForDialog) select(true, true);
        ask(each.dataset.act);
      }),
    );
    form.addEventListener("submit", (event) => {
      if (!dialog.open) event.preventDefault();
      else remember(boxes.findLast((box) => box.checked)?.closest("tr"));
    });
    select(null, false);
  }

  recall();
  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("input:not([type=checkbox]), textarea, select");
    if (typing || dialog?.open || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter" && event.target.matches("[data-row]")) {
      remember(event.target);
      event.target.querySelector("[data-open]").click();
    }
    if (!Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  }, { signal });
}

let pageListeners;

function setUpPage() {
  pageListeners?.abort();
  pageListeners = new AbortController();
  document.querySelectorAll("#queue").forEach((form) => setUpQueue(form, pageListeners.signal));
  htmx.process(document.querySelector("main"));
}

// Shows a newer copy of the page around a form, which keeps its focus and a phone's keyboard.
function replaceAround(form, twin) {
  for (let [kept, fresh] = [form, twin]; !kept.matches("main"); [kept, fresh] = [kept.parentNode, fresh.parentNode]) {
    const siblings = [...fresh.parentNode.children];
    [...kept.parentNode.children].forEach((each) => each !== kept && each.remove());
    kept.before(...siblings.slice(0, siblings.indexOf(fresh)));
    kept.after(...siblings.slice(siblings.indexOf(fresh) + 1));
  }
  setUpPage();
}

const pageIn = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

let filtering;

async function applyFilters(form) {
  filtering?.abort();
  const { signal } = (filtering = new AbortController());
  const address = `?${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`;
  try {
    const response = await fetch(address, { signal });
    const twin = (await pageIn(response)).querySelector("[data-submit-on-change]");
    // A day that is half typed is no reason to leave the page.
    if (response.status === 400 && document.activeElement.type === "date") return;
    if (!twin || response.redirected) return location.assign(address);
    history.replaceState(null, "", address);
    form.querySelector("[data-clear]")?.replaceWith(twin.querySelector("[data-clear]").cloneNode(true));
    replaceAround(form, twin);
  } catch {
    // A list that does not match its filters would mislead.
    if (!signal.aborted) location.assign(address);
  }
}

let typing;
document.addEventListener("input", ({ target }) => {
  if (!target.form?.matches("[data-submit-on-change]")) return;
  clearTimeout(typing);
  typing = setTimeout(() => applyFilters(target.form), target.matches("select, [type=checkbox]") ? 0 : 350);
});
document.addEventListener("submit", () => {
  clearTimeout(typing);
  filtering?.abort();
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-print]")) window.print();
  if (target.matches("[data-more]")) target.ariaExpanded = target.ariaExpanded === "false";
});

if (document.querySelector("main[data-person]")) setUpPage();
