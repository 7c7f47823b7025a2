// Creates a schedule, and follows its run to the end. It does so in binary and in JSON.
import { readFileSync } from "node:fs";
import { createFileRegistry, fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema, timestampNow } from "@bufbuild/protobuf/wkt";
import { Code, createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-node";

const [descriptors, baseUrl, behaviorId] = process.argv.slice(2);
const types = createFileRegistry(fromBinary(FileDescriptorSetSchema, readFileSync(descriptors)));
const states = types.getEnum("tocsin.v1.ExecutionState").value;
const options = { headers: { authorization: `Bearer ${process.env.TOCSIN_TOKEN}` }, timeoutMs: 60_000 };

for (const useBinaryFormat of [true, false]) {
  const transport = createConnectTransport({ baseUrl, httpVersion: "1.1", useBinaryFormat });
  const [schedules, executions] = ["Schedule", "Execution"].map((name) =>
    createClient(types.getService(`tocsin.v1.${name}Service`), transport),
  );
  const scheduleId = `${behaviorId}-${useBinaryFormat}`;
  const schedule = { scheduleId, behaviorId, timing: { case: "at", value: timestampNow() } };
  const seen = [];
  let created;
  for await (const { events } of executions.watchExecutions({ scheduleId }, options)) {
    created ??= await schedules.createSchedule({ schedule }, options);
    seen.push(...events.map((event) => states[event.state].localName));
    if (seen.includes("SUCCEEDED")) break;
  }
  const error = await schedules.createSchedule({ schedule }, options).catch((error) => error);
  const [info] = error.findDetails(types.getMessage("google.rpc.ErrorInfo"));
  console.log(...seen, Code[error.code], info.reason);
}
process.exit();
