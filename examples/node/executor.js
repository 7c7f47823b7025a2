// An executor with the behaviors "hello" and "flaky".
//
//   TOCSIN_EXECUTOR_SECRET=… node executor.js [HOST:PORT]

import { createHash, timingSafeEqual } from "node:crypto";
import grpc from "@grpc/grpc-js";
import { ExecutorService, fromStruct, toStruct } from "./tocsin.js";

// A handler gets the request, its arguments, and a signal that aborts on cancellation or timeout.
const behaviors = new Map(
  Object.entries({
    async hello(run, { name = "world" }) {
      const greeting = `Hello, ${name}!`;
      console.log(JSON.stringify(greeting));
      return { greeting };
    },
    async flaky(run) {
      if (run.attempt <= 2) throw new Error(`attempt ${run.attempt} fails on purpose`);
      return { attempts: run.attempt };
    },
  }),
);

const secret = process.env.TOCSIN_EXECUTOR_SECRET;
if (!secret) exit("set TOCSIN_EXECUTOR_SECRET to the behaviors' secret");

function admits(call) {
  // timingSafeEqual needs inputs of one length.
  const digest = (text) => createHash("sha256").update(text).digest();
  const [sent = ""] = call.metadata.get("authorization");
  return timingSafeEqual(digest(sent), digest(`Bearer ${secret}`));
}

async function execute(call, answer) {
  if (!admits(call)) {
    const details = "the behavior's secret is missing or wrong";
    return answer({ code: grpc.status.UNAUTHENTICATED, details });
  }
  // Sent before the work, the headers keep a proxy from reporting a crash as a known failure.
  call.sendMetadata(new grpc.Metadata());
  // `arguments` is a reserved name in a module, so it needs an alias.
  const { arguments: struct, ...run } = call.request;
  const cancellation = new AbortController();
  call.on("cancelled", () => cancellation.abort());
  try {
    const handler = behaviors.get(run.behaviorId);
    if (!handler) throw new Error(`this executor has no behavior ${run.behaviorId}`);
    const result = await handler(run, fromStruct(struct), cancellation.signal);
    answer(null, { result: toStruct(result ?? {}) });
  } catch (error) {
    answer(null, { failure: { message: String(error?.message ?? error) } });
  }
}

function exit(message) {
  console.error(message);
  process.exit(1);
}

const address = process.argv[2] ?? "127.0.0.1:7500";
const server = new grpc.Server();
server.addService(ExecutorService.service, { execute });
for (const signal of ["SIGTERM", "SIGINT"]) {
  process.once(signal, () => server.tryShutdown(() => process.exit(0)));
}
server.bindAsync(address, grpc.ServerCredentials.createInsecure(), (error) => {
  if (error) exit(error.message);
  console.error(`serving hello, flaky on ${address}`);
});
