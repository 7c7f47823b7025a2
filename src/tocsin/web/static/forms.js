// Forms that change something: the session's proof, one sending for each, and drafts.

const PROOF = "tocsin-proof";
const DRAFT = "tocsin-draft";

function storedProof() {
  return localStorage.getItem(PROOF) ?? "";
}

if (document.getElementById("sign-in") && !storedProof()) {
  localStorage.setItem(PROOF, crypto.getRandomValues(new Uint32Array(4)).join("-"));
}

document.addEventListener("formdata", ({ target, formData }) => {
  if (target.method === "post") formData.set("proof", storedProof());
});

// A double click is one click, and a form that is on its way is not sent again.
let sending = false;
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (sending) event.preventDefault();
  sending = true;
  // The viewer may have stopped the browser.
  setTimeout(() => (sending = false), 10_000);
});
addEventListener("pageshow", () => (sending = false));

// What was typed outlasts Back, a reload and a sign-in. Each text is kept with the one that it
// replaced, so that the server can still tell it from what others have changed meanwhile.
function keepDraft(form) {
  const draft = JSON.parse(sessionStorage.getItem(DRAFT));
  if (draft?.page === location.href && !document.querySelector("main > [role=alert]:not(#stale)")) {
    for (const [name, value] of Object.entries(draft.values)) {
      const control = form.elements[name];
      if (control) control[control.type === "checkbox" ? "checked" : "value"] = value;
      control?.closest?.("details")?.setAttribute("open", "");
    }
    document.getElementById("restored").hidden = false;
  }
  form.addEventListener("input", () => {
    const values = {};
    for (const [name, value] of new FormData(form)) {
      const shown = form.elements[`shown.${name}`]?.value;
      if (name === "proof" || name.startsWith("shown.") || value === shown) continue;
      values[name] = value;
      if (shown !== undefined) values[`shown.${name}`] = shown;
    }
    sessionStorage.setItem(DRAFT, JSON.stringify({ page: location.href, values }));
  });
}

const dropDraft = () => sessionStorage.removeItem(DRAFT);
if (document.querySelector(".notice")) dropDraft();
for (const way of document.querySelectorAll("[data-discard], [action='/sign-out'] button")) {
  way.addEventListener("click", dropDraft);
}
document.querySelectorAll("[data-draft]").forEach(keepDraft);

// A refused form is the answer to a POST. Back and reload should show the form, not send it again.
if (document.querySelector("[data-draft], #sign-in")) history.replaceState(null, "");
