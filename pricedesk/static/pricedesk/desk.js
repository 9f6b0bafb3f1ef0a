"use strict";

function setUpQueue(form) {
  const rows = [...form.querySelectorAll("[data-row]")];
  const boxes = [...form.querySelectorAll("input[name=finding]")];
  const dialog = form.querySelector("dialog");
  const wholeFilter = form.elements.whole_filter;
  const pageBox = form.querySelector("[data-select-page]");
  const button = (kind) => form.querySelector(`[data-act=${kind}]`);
  const currentRow = () => document.activeElement.closest("[data-row]");
  const count = () => (wholeFilter.value ? Number(form.dataset.total) : boxes.filter((box) => box.checked).length);

  function select(checked, whole) {
    if (checked !== null) boxes.forEach((box) => (box.checked = checked));
    wholeFilter.value = whole ? "on" : "";
    pageBox.checked = whole || (count() > 0 && count() === boxes.length);
    form.querySelector("[data-selected]").textContent = count() ? `${count()} selected` : "Select this page";
    form.querySelectorAll("[data-act]").forEach((each) => (each.disabled = !count()));
  }

  function ask(kind) {
    if (!count()) return;
    dialog.querySelector("h2").textContent = `${button(kind).dataset.title} ${count()} finding${count() === 1 ? "" : "s"}`;
    dialog.querySelectorAll("[data-for]").forEach((part) => (part.hidden = !part.dataset.for.includes(kind)));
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

  function move(step) {
    rows[Math.min(Math.max(rows.indexOf(currentRow()) + step, 0), rows.length - 1)]?.focus();
  }

  const keys = { j: () => move(1), k: () => move(-1), "/": () => document.querySelector("[name=q]").focus() };
  if (dialog) {
    keys.x = () => tickCurrent();
    for (const [key, kind] of Object.entries({ e: "resolve", r: "retry", a: "assign" })) {
      keys[key] = () => {
        if (!count()) tickCurrent(true);
        ask(kind);
      };
    }
    boxes.forEach((box) => box.addEventListener("change", () => select(null, false)));
    pageBox.addEventListener("change", () => select(pageBox.checked, false));
    form.querySelector("[data-select-all]").addEventListener("click", () => select(true, true));
    dialog.querySelector("[data-close]").addEventListener("click", () => dialog.close());
    document.querySelectorAll("[data-act]").forEach((each) =>
      each.addEventListener("click", () => {
        if ("all" in each.dataset) select(true, true);
        ask(each.dataset.act);
      }),
    );
    // The list comes back as a new page, and the keyboard goes on from where it was.
    form.addEventListener("submit", (event) => {
      if (!dialog.open) event.preventDefault();
      else sessionStorage.setItem("row", boxes.findLast((box) => box.checked)?.value.split(":")[0] ?? "");
    });
    boxes.find((box) => box.value.split(":")[0] === sessionStorage.getItem("row"))?.closest("tr").focus({ preventScroll: true });
    sessionStorage.removeItem("row");
    select(null, false);
  }

  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("input:not([type=checkbox]), textarea, select");
    if (typing || dialog?.open || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter" && event.target.matches("[data-row]")) event.target.querySelector("[data-open]").click();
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
    price.focus();
  });
  (form.querySelector("[aria-invalid]") ?? code).focus();
}

document.querySelectorAll("#queue").forEach(setUpQueue);
document.querySelectorAll("#look").forEach(setUpWalk);

document.addEventListener("click", (event) => event.target.closest("[data-print]") && window.print());

// With a pointer, a choice filters at once. With a keyboard, arrows pass through choices, so the button does it.
let usingKeyboard = false;
document.addEventListener("keydown", () => (usingKeyboard = true));
document.addEventListener("pointerdown", () => (usingKeyboard = false));
document.addEventListener("change", (event) => {
  if (!usingKeyboard && event.target.matches("[data-submit-on-change] :is(select, [type=checkbox])")) {
    event.target.form.requestSubmit();
  }
});
