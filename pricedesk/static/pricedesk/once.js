"use strict";

// A double tap sends a form once. It can be sent again after a while, in case the person stopped the page loading.
const RESEND_AFTER_MS = 10_000;
const sentAt = new Map();

window.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (Date.now() - sentAt.get(form) < RESEND_AFTER_MS) event.preventDefault();
  else sentAt.set(form, Date.now());
});
window.addEventListener("pageshow", () => sentAt.clear());
