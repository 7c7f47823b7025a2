// Graphile Worker with its local queue and batched completions. It answers as recorder.py does.

import { createInterface } from "node:readline";
import { Logger, makeWorkerUtils, run } from "graphile-worker";

const DAY = 86_400_000;
const starts = [];
const now = () => (performance.timeOrigin + performance.now()) / 1000;

const options = {
  logger: new Logger(() => (level, message) => level === "error" && console.error(message)),
  preset: {
    worker: {
      connectionString: process.argv[2],
      concurrentJobs: 24,
      maxPoolSize: 32,
      localQueue: { size: 500 },
      completeJobBatchDelay: 0,
      failJobBatchDelay: 0,
      pollInterval: 10,
    },
  },
};
await run({ ...options, taskList: { job: ({ id, due }) => void starts.push([id, due, now()]) } });
const queue = await makeWorkerUtils(options);

const commands = {
  ping: () => null,
  starts: () => starts,
  count: (first, last) => starts.filter(([, due]) => first <= due && due <= last).length,

  async load(count, first, ticks) {
    for (let due = first; due < first + ticks; due++) {
      for (let from = 0; from < count; from += 1000) {
        const jobs = Array.from({ length: Math.min(1000, count - from) }, (_, index) => ({
          identifier: "job",
          payload: { id: `job-${String(from + index).padStart(6, "0")}`, due },
          runAt: new Date(due * 1000),
        }));
        await queue.addJobs(jobs);
      }
    }
  },

  // Returns the seconds that it took.
  async add_singly(count, callers) {
    const began = now();
    const caller = async () => {
      while (count-- > 0) {
        await queue.addJob("job", {}, { runAt: new Date(Date.now() + DAY) });
      }
    };
    await Promise.all(Array.from({ length: callers }, caller));
    return now() - began;
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [command, parameters] = JSON.parse(line);
  console.log(JSON.stringify((await commands[command](...parameters)) ?? null));
}
process.exit(0);
