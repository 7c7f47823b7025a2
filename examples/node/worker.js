// A worker for the behavior "hello". It opens no port, and runs one attempt at a time.
//
//   node worker.js [ENTITY…]

import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import grpc from "@grpc/grpc-js";
import { ExecutionService, fromStruct, toStruct } from "./tocsin.js";

// It gets the request, its arguments, and a signal that aborts on cancellation or timeout.
async function hello(run, { name = "world" }) {
  const greeting = `Hello, ${name}!`;
  console.log(JSON.stringify(greeting));
  return { greeting };
}

const { INVALID_ARGUMENT, NOT_FOUND, FAILED_PRECONDITION, UNAUTHENTICATED, PERMISSION_DENIED } = grpc.status;
const HOPELESS = [INVALID_ARGUMENT, NOT_FOUND, FAILED_PRECONDITION, UNAUTHENTICATED, PERMISSION_DENIED];

const workerId = `${hostname()}-${process.pid}`;
const server = process.env.TOCSIN_SERVER ?? "127.0.0.1:7420";
const tocsin = new ExecutionService(server, grpc.credentials.createInsecure());
const metadata = new grpc.Metadata();
if (process.env.TOCSIN_TOKEN) metadata.set("authorization", `Bearer ${process.env.TOCSIN_TOKEN}`);

function call(method, request, milliseconds = 30_000) {
  return new Promise((resolve, reject) => {
    const options = { deadline: Date.now() + milliseconds };
    tocsin[method](request, metadata, options, (error, reply) => (error ? reject(error) : resolve(reply)));
  });
}

const toMilliseconds = ({ seconds, nanos }) => Number(seconds) * 1000 + nanos / 1e6;

async function poll() {
  const asked = performance.now();
  const request = { behaviorIds: ["hello"], entityIds: process.argv.slice(2), workerId };
  const { attempts, waited } = await call("pollAttempts", request);
  // If this process was suspended for a whole lease, Tocsin has given up on the attempts.
  const age = performance.now() - asked - toMilliseconds(waited);
  return attempts.filter((run) => age < toMilliseconds(run.lease));
}

async function execute({ arguments: struct, ...run }) {
  const { attemptToken } = run;
  const cancellation = new AbortController();
  const interval = toMilliseconds(run.lease) / 3;
  // A heartbeat's reply also says when the attempt has timed out.
  const heartbeats = setInterval(async () => {
    const reply = await call("heartbeatExecution", { attemptToken }, interval).catch(() => null);
    if (reply?.cancelled) cancellation.abort();
  }, interval);
  const outcome = await hello(run, fromStruct(struct), cancellation.signal).then(
    (result) => ({ result: toStruct(result ?? {}) }),
    (error) => ({ failure: { message: String(error?.message ?? error) } }),
  );
  clearInterval(heartbeats);
  const ended = performance.now();
  for (;;) {
    const endedAgo = { seconds: Math.floor((performance.now() - ended) / 1000) };
    try {
      return await call("completeExecution", { attemptToken, endedAgo, ...outcome });
    } catch (error) {
      await pauseAfter(error);
    }
  }
}

async function pauseAfter(error) {
  if (HOPELESS.includes(error.code)) {
    console.error(`cannot work: ${error.details}`);
    process.exit(1);
  }
  console.error(`will try again: ${error.details}`);
  await sleep(1000);
}

// The poll is ended by Tocsin, since cancelling it could lose a reply that is on its way.
let stopping = false;
for (const signal of ["SIGTERM", "SIGINT"]) {
  process.once(signal, async () => {
    for (stopping = true; ; await sleep(1000)) await call("endPolls", { workerId }).catch(() => null);
  });
}
console.error(`working on hello as ${workerId}`);
while (!stopping) {
  for (const run of (await poll().catch(pauseAfter)) ?? []) await execute(run);
}
process.exit(0);
