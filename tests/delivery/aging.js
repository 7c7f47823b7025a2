// A grpc-js executor that sends GOAWAY on each connection after 30 ms, and prints what it is given.

import grpc from "@grpc/grpc-js";
import { ExecutorService } from "./tocsin.js";

const server = new grpc.Server({ "grpc.max_connection_age_ms": 30 });
server.addService(ExecutorService.service, {
  execute({ request }, answer) {
    console.log(request.executionId);
    answer(null, {});
  },
  executeBatch(call) {
    call.on("data", ({ attempts }) => {
      for (const { executionId } of attempts) console.log(executionId);
      call.write({ outcomes: attempts.map(({ attemptToken }) => ({ attemptToken, response: {} })) });
    });
    call.on("end", () => call.end());
  },
});
server.bindAsync(process.argv[2], grpc.ServerCredentials.createInsecure(), () => {});
