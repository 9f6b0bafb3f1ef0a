"use strict";

// Entries of the shelf walk and of audits. Each is kept on the phone until the server has answered it.
// Its key makes a second sending harmless.

const RETRY_MS = 5000;
const ANSWER_MS = 15_000;
const person = document.querySelector("main")?.dataset.person;
const prefix = `entry ${person} `;
const lookForm = () => document.querySelector("#look");
const firstPrice = (form) => form.querySelector("[inputmode=decimal]");

const keep = (entry) => localStorage.setItem(prefix + entry.key, JSON.stringify(entry));
const drop = (entry) => localStorage.removeItem(prefix + entry.key);
const keptEntries = () =>
  Object.keys(localStorage)
    .filter((name) => name.startsWith(prefix))
    .map((name) => JSON.parse(localStorage.getItem(name)))
    .sort((a, b) => a.madeAt - b.madeAt);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

let isStalled = false;

function showKept() {
  const entries = keptEntries();
  const waiting = entries.filter((entry) => !entry.refusal);
  const notices = entries.filter((entry) => entry.refusal).map(refusalNotice);
  if (isStalled && waiting.length) {
    const count = waiting.length === 1 ? "1 entry is" : `${waiting.length} entries are`;
    notices.push(element("p", { className: "notice warning" }, `${count} kept on this phone, to be sent when the server answers.`));
  }
  const box = document.querySelector("#kept");
  box.replaceChildren(...notices);
  box.hidden = !notices.length;
  const codes = new Set(waiting.map(({ fields }) => fields.code ?? fields.absent));
  document.querySelectorAll("[data-look]").forEach((each) => each.closest("li").classList.toggle("kept", codes.has(each.dataset.look)));
}

function refusalNotice(entry) {
  const { code, absent, price, tag_price: tagPrice } = entry.fields;
  const act = (label, deed) => element("button", { type: "button", onclick: () => (deed(), showKept(), sendKept()) }, label);
  const confirm = () => keep({ ...entry, refusal: "", fields: { ...entry.fields, doubted: entry.doubted } });
  const text = `Not recorded: ${code ?? absent} ${price ?? tagPrice ?? ""}. ${entry.refusal}`;
  return element("p", { className: "notice bad" }, text, entry.doubted ? act("Confirm", confirm) : "", act("Dismiss", () => drop(entry)));
}

// Gives the page that answers it, and throws if the server did not see it.
async function send(entry) {
  const age = Math.max(0, Math.round((Date.now() - entry.madeAt) / 1000));
  // Signing in again changes the token.
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];
  const response = await fetch(entry.address, {
    method: "POST",
    body: new URLSearchParams({ ...entry.fields, key: entry.key, age_seconds: age, csrfmiddlewaretoken: token }),
    signal: AbortSignal.timeout(ANSWER_MS),
  });
  const page = await pageIn(response);
  if (response.status >= 500 || page.querySelector("main")?.dataset.person !== person) throw new Error("Not seen");
  const fault = page.querySelector("#look .errorlist, main [role=alert]:not(.no-worker)")?.textContent.trim();
  return { page, refusal: response.redirected ? "" : fault || "You may not record this here." };
}

function showAnswer(page, { withForm }) {
  const [form, twin] = [lookForm(), page.querySelector("#look")];
  if (form && twin && !withForm) return replaceAround(form, twin);
  document.querySelector("main").replaceChildren(...page.querySelector("main").children);
  setUpPage();
  focusEntry();
}

let isSending = false;
let justMade;

async function sendKept() {
  if (isSending) return;
  isSending = true;
  try {
    for (let entry; (entry = keptEntries().find((each) => !each.refusal)); ) {
      const { page, refusal } = await send(entry);
      const isHere = new URL(entry.address).pathname === location.pathname;
      // A refusal goes into the form only while its entry is still the one in hand.
      const inHand = isHere && entry.key === justMade && !isStalled && !lookForm()?.elements.code.value;
      if (refusal && !inHand) keep({ ...entry, refusal, doubted: page.querySelector("[name=doubted]")?.value });
      else drop(entry);
      if (isHere && (inHand || !refusal)) showAnswer(page, { withForm: Boolean(refusal) });
    }
    isStalled = false;
  } catch {
    isStalled = true;
  }
  isSending = false;
  showKept();
}

// crypto.randomUUID exists only on secure pages.
const newKey = () => [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

function clearForm(form) {
  form.querySelectorAll("input:not([name=csrfmiddlewaretoken], [type=checkbox])").forEach((input) => (input.value = ""));
  form.querySelectorAll("[type=checkbox]").forEach((box) => (box.checked = false));
  form.querySelectorAll(".errorlist, [role=alert]").forEach((each) => each.remove());
  form.querySelectorAll("[aria-invalid]").forEach((each) => each.removeAttribute("aria-invalid"));
  form.querySelector("output").value = "";
  form.querySelector(".primary").textContent = "Record";
}

function focusEntry() {
  const form = lookForm();
  (form?.querySelector("[aria-invalid]") ?? form?.elements.code)?.focus({ preventScroll: true });
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("#look, [data-keeps]")) return;
  const fields = Object.fromEntries(new FormData(form, event.submitter));
  keep({ key: (justMade = newKey()), madeAt: Date.now(), address: location.href, fields });
  // Only now: where nothing can be kept, the browser sends the form itself.
  event.preventDefault();
  if (form === lookForm()) {
    clearForm(form);
    focusEntry();
  }
  showKept();
  sendKept();
});

// A hand scanner types the code and presses Enter.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("#look [name=code]") || firstPrice(event.target.form).value) return;
  event.preventDefault();
  firstPrice(event.target.form).focus();
});

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-look]")) return;
  const form = lookForm();
  form.elements.code.value = target.dataset.look;
  form.querySelector("output").value = target.closest("li").querySelector("b").textContent;
  firstPrice(form).focus({ preventScroll: true });
});

if (person) {
  focusEntry();
  sendKept();
  addEventListener("online", sendKept);
  setInterval(() => isStalled && sendKept(), RETRY_MS);
}
