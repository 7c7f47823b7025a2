// Prints every change of an execution's state, and resumes by itself after an outage.
//
//   node watcher.js

import { setTimeout as sleep } from "node:timers/promises";
import grpc from "@grpc/grpc-js";
import { ExecutionService } from "./tocsin.js";

// An idle server repeats its cursor every few seconds, so a stream this quiet is dead.
const SILENCE_MS = 15_000;
const HOPELESS = ["OUT_OF_RANGE", "INVALID_ARGUMENT", "UNAUTHENTICATED", "PERMISSION_DENIED"];

const server = process.env.TOCSIN_SERVER || "127.0.0.1:7420";
const metadata = new grpc.Metadata();
if (process.env.TOCSIN_TOKEN) metadata.set("authorization", `Bearer ${process.env.TOCSIN_TOKEN}`);

let cursor = "";

async function follow() {
  // A pool of its own, or a new client would reuse the dead connection.
  const options = { "grpc.use_local_subchannel_pool": 1 };
  const client = new ExecutionService(server, grpc.credentials.createInsecure(), options);
  const stream = client.watchExecutions({ cursor }, metadata);
  const watchdog = setTimeout(() => stream.cancel(), SILENCE_MS);
  try {
    for await (const message of stream) {
      if (!cursor) console.error("watching");
      for (const { executionId, behaviorId, state, attempt } of message.events) {
        console.log(`${executionId} ${behaviorId} ${state.replace("EXECUTION_STATE_", "")} ${attempt}`);
      }
      cursor = message.cursor;
      watchdog.refresh();
    }
  } finally {
    clearTimeout(watchdog);
    client.close();
  }
}

for (;;) {
  try {
    await follow();
  } catch (error) {
    if (!cursor || HOPELESS.includes(grpc.status[error.code])) {
      console.error(`cannot watch: ${error.message}`);
      process.exit(1);
    }
    console.error(`will resume: ${error.message}`);
  }
  await sleep(1000);
}
