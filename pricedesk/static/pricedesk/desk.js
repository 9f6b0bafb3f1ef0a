"use strict";

function setUpQueue(form) {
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
  });
}

function setUpWalk(form) {
  const { code, price } = form.elements;
  // A scanner types the code and presses Enter.
  code.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || price.value) return;
    event.preventDefault();
    price.focus();
  });
  document.addEventListener("click", (event) => {
    const chosen = event.target.closest("[data-look]");
    if (!chosen) return;
    code.value = chosen.dataset.look;
    form.querySelector("output").value = chosen.closest("li").querySelector("b").textContent;
    price.focus({ preventScroll: true });
  });
  // The page comes back at the same aisle.
  form.addEventListener("submit", () => sessionStorage.setItem("walked", scrollY));
  scrollTo(0, Number(sessionStorage.getItem("walked")));
  sessionStorage.removeItem("walked");
  (form.querySelector("[aria-invalid]") ?? code).focus({ preventScroll: true });
}

document.querySelectorAll("#queue").forEach(setUpQueue);
document.querySelectorAll("#look").forEach(setUpWalk);

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-print]")) window.print();
  if (target.matches("[data-more]")) target.ariaExpanded = target.ariaExpanded === "false";
});

// With a pointer, a choice filters at once. With a keyboard, arrows pass through choices, so the button does it.
let usingKeyboard = false;
document.addEventListener("keydown", () => (usingKeyboard = true));
document.addEventListener("pointerdown", () => (usingKeyboard = false));
document.addEventListener("change", (event) => {
  if (!usingKeyboard && event.target.matches("[data-submit-on-change] :is(select, [type=checkbox])")) {
    event.target.form.requestSubmit();
  }
});
