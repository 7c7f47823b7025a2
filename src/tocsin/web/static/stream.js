// A worker that holds the one event stream of all tabs, and resumes it by cursor.

const RETRY_PAUSE = 2000;
// An idle stream repeats its cursor every second or two, so silence means that the server is gone.
const LONGEST_SILENCE = 6000;

const tabs = new Set(self.postMessage ? [self] : []);
let cursor = "";
let offline;

function tell(message) {
  offline = Boolean(message.offline);
  for (const tab of tabs) tab.postMessage(message);
}

// An EventSource gives up for good on an error status, such as a proxy's 502, so this retries.
function connect() {
  const source = new EventSource(`/events?${new URLSearchParams({ cursor })}`);
  let silence = setTimeout(reconnect, LONGEST_SILENCE);

  function reconnect() {
    clearTimeout(silence);
    source.close();
    tell({ offline: true });
    setTimeout(connect, RETRY_PAUSE);
  }

  source.onerror = reconnect;
  source.onmessage = ({ data, lastEventId }) => {
    clearTimeout(silence);
    silence = setTimeout(reconnect, LONGEST_SILENCE);
    cursor = lastEventId;
    tell(JSON.parse(data));
  };
}

self.onconnect = ({ ports: [tab] }) => {
  tabs.add(tab);
  tab.onmessage = () => tabs.delete(tab);
  if (offline !== undefined) tab.postMessage({ offline });
};

connect();
