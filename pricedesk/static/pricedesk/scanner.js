"use strict";

// Reads a barcode with the phone's camera into the form's code.

const FORMATS = ["ean_13", "ean_8", "upc_a", "upc_e", "code_128", "databar", "itf"];
const LOOK_EVERY_MS = 120;
const reader = document.currentScript.dataset.reader;
// Fetched now, so that it is there if the signal drops.
BarcodeDetectionAPI.prepareZXingModule({ overrides: { locateFile: () => reader }, fireImmediately: true });

async function readBarcode(video, dialog) {
  const detector = new BarcodeDetectionAPI.BarcodeDetector({ formats: FORMATS });
  const camera = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment", width: { ideal: 1280 } } });
  try {
    video.srcObject = camera;
    await video.play();
    while (dialog.open) {
      const [found] = await detector.detect(video);
      if (found) return found.rawValue;
      await new Promise((resolve) => setTimeout(resolve, LOOK_EVERY_MS));
    }
  } finally {
    camera.getTracks().forEach((track) => track.stop());
  }
}

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-scan]")) return;
  const video = element("video", { muted: true, playsInline: true });
  const said = element("p", { role: "status" }, "Hold the barcode in front of the camera.");
  const cancel = element("button", { type: "button", onclick: () => dialog.close() }, "Close");
  const dialog = element("dialog", { className: "scanner", ariaLabel: "Scanner", onclose: () => dialog.remove() }, said, video, cancel);
  document.body.append(dialog);
  dialog.showModal();
  try {
    const code = await readBarcode(video, dialog);
    if (!code) return;
    dialog.close();
    target.form.elements.code.value = code;
    if (firstPrice(target.form)) firstPrice(target.form).focus({ preventScroll: true });
    else target.form.requestSubmit();
  } catch {
    video.remove();
    said.textContent = isSecureContext ? "The camera cannot be used. Allow it for this site, or type the code." : "The camera works only over HTTPS. Type the code.";
  }
});
