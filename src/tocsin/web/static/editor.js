// The editor's preview.

// An empty control shows the value that it stands for.
function showInherited({ dataset, value }) {
  const control = document.getElementById(dataset.control);
  if (control.options) control.options[0].text = value ? `${value}, as the behavior` : "Default";
  else control.placeholder = value;
}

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
      preview.querySelectorAll("data").forEach(showInherited);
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
