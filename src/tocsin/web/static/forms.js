// The session's proof on every form that changes something, and the editor's preview.

const PROOF = "tocsin-proof";

function storedProof() {
  return localStorage.getItem(PROOF) ?? "";
}

if (document.getElementById("sign-in") && !storedProof()) {
  localStorage.setItem(PROOF, crypto.getRandomValues(new Uint32Array(4)).join("-"));
}

document.addEventListener("formdata", ({ target, formData }) => {
  if (target.method === "post") formData.set("proof", storedProof());
});

function keepPreviewing(editor, preview) {
  let latest;
  let timer;

  async function show() {
    latest?.abort();
    const { signal } = (latest = new AbortController());
    try {
      const body = new URLSearchParams(new FormData(editor));
      const response = await fetch(editor.dataset.preview, { method: "POST", body, signal });
      if (!response.ok) throw new Error(response.statusText);
      preview.innerHTML = await response.text();
    } catch (error) {
      if (signal.aborted) return;
      preview.innerHTML = '<p class="more wrong" role="status"></p>';
      preview.firstChild.textContent = `There is no preview just now: ${error.message}.`;
    }
  }

  editor.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(show, 200);
  });
  preview.replaceChildren();
  show();
}

const editor = document.getElementById("editor");
if (editor) {
  const zones = Intl.supportedValuesOf("timeZone").map((zone) => new Option(zone));
  document.getElementById("zones").append(...zones);
  keepPreviewing(editor, document.getElementById("preview"));
}
