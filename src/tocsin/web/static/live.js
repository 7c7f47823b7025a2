// Keeps a page current: an event, or the passing of time, has the server render it again.

import { morph } from "./morph.js";

const LEAST_PAUSE = 1000;
const LONGEST_PAUSE = 15_000;
const TIME_TO_AIM = 4000;
const LINK_IN_AIM = "[data-key] a:hover";
const FEED_ROWS = 200;

const main = document.querySelector("main");
const pulse = document.getElementById("pulse");
const feed = document.getElementById("feed");
const heldBack = document.createElement("ol");

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
document.cookie = `tocsin-zone=${encodeURIComponent(zone)}; path=/; max-age=31536000; samesite=lax`;

const address = new URL(location);
if (address.searchParams.has("notice")) {
  address.searchParams.delete("notice");
  address.searchParams.delete("count");
  history.replaceState(null, "", address);
}

let changed = document.documentElement.dataset.zone !== zone;
let connection = "Connecting";
let paused = false;
let pointedAt = 0;

function showPulse() {
  const waits = paused || (connection === "Live" && main.querySelector(LINK_IN_AIM));
  pulse.textContent = pulse.dataset.state = waits ? "Paused" : connection;
}

function hear({ data }) {
  const state = data.offline ? "Offline" : "Live";
  const about = main.dataset.schedule;
  const concernsUs = data.rows && !feed && (!about || data.leftOut || data.schedules.includes(about));
  // A change of connection counts too: things may have happened while there was no stream.
  if (concernsUs || state !== connection) changed = true;
  connection = state;
  showPulse();
  if (data.offline) document.getElementById("stale").hidden = false;
  if (feed && data.rows) {
    heldBack.insertAdjacentHTML("afterbegin", data.rows);
    trim(heldBack);
  }
}

function showHeldBack() {
  const keys = new Set([...heldBack.children].map((row) => row.dataset.key ?? "gap"));
  // The page came with the latest outcomes, and the stream may tell of them again.
  for (const row of [...feed.children]) if (keys.has(row.dataset.key)) row.remove();
  feed.prepend(...heldBack.children);
  trim(feed);
}

function trim(list) {
  for (const kind of [".trouble", ":not(.trouble)"]) {
    [...list.querySelectorAll(`li${kind}`)].slice(FEED_ROWS).forEach((row) => row.remove());
  }
}

// A question must not change while it is read, nor a row move while the pointer is aimed at it.
function isLeftAlone() {
  const aimed = Date.now() - pointedAt < TIME_TO_AIM ? "[data-key]:hover" : LINK_IN_AIM;
  const inUse = main.querySelector(`${aimed}, :popover-open:not([data-current])`);
  return paused || document.hidden || inUse;
}

async function refresh() {
  try {
    const response = await fetch(location, { signal: AbortSignal.timeout(LONGEST_PAUSE) });
    if (response.status === 429 || response.status >= 500) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.querySelector("main");
    // Signed out, signed in as someone else, or what it showed is gone.
    if (response.redirected || fresh?.dataset.viewer !== main.dataset.viewer) location.reload();
    else if (isLeftAlone()) changed = true;
    else {
      morph(main, fresh);
      morph(document.getElementById("zone"), page.getElementById("zone"));
      document.title = page.title;
    }
  } catch {
    document.getElementById("stale").hidden = false;
    changed = true;
  }
}

async function keepFresh() {
  const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));
  let last = Date.now();
  for (;;) {
    // A log, or the runs that wait for a hold, change with no event to tell of it.
    const moving = "moving" in main.dataset;
    if (!isLeftAlone() && (changed || moving || Date.now() - last > LONGEST_PAUSE)) {
      changed = false;
      last = Date.now();
      await refresh();
      // The slower the server, the less is asked of it.
      await sleep(Math.min(LONGEST_PAUSE, LEAST_PAUSE + 10 * (Date.now() - last)));
    }
    await sleep(200);
  }
}

function listen() {
  // One stream serves all tabs: a browser allows a site only six connections.
  const options = { name: main.dataset.viewer };
  const port = window.SharedWorker
    ? new SharedWorker("/static/stream.js", options).port
    : new Worker("/static/stream.js");
  port.onmessage = hear;
  addEventListener("pagehide", () => port.postMessage("leave"));
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
}

if ("live" in main.dataset) {
  pulse.hidden = false;
  pulse.addEventListener("click", () => {
    paused = !paused;
    showPulse();
  });
  main.addEventListener("pointermove", () => (pointedAt = Date.now()));
  if (feed) setInterval(() => heldBack.firstElementChild && !isLeftAlone() && showHeldBack(), 200);
  listen();
  keepFresh();
}
