// Makes `old` look like `fresh` in place, so that focus, selection and scrolling survive.
// What is marked data-keep, and whether a <details> is open, belong to the viewer.

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    // A log that only grows keeps what the viewer has selected in it.
    if (fresh.data.startsWith(old.data)) old.appendData(fresh.data.slice(old.length));
    else old.data = fresh.data;
    return;
  }
  if (old.hasAttribute("data-keep")) return;

  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }

  const unused = Map.groupBy(old.childNodes, kind);
  const wanted = [...fresh.childNodes].map((child) => {
    const match = unused.get(kind(child))?.shift();
    if (match) morph(match, child);
    return match ?? child;
  });
  for (const node of [...unused.values()].flat()) node.remove();
  wanted.forEach((node, index) => {
    if (old.childNodes[index] !== node) old.insertBefore(node, old.childNodes[index] ?? null);
  });
}

// Neither a button nor a row ever turns into another one.
function kind(node) {
  if (node.nodeName === "BUTTON") return `BUTTON ${node.textContent}`;
  return `${node.nodeName} ${node.id} ${node.dataset?.key} ${node.classList?.[0]}`;
}
