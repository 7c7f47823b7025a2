// Loads the API from its .proto files, and converts between Struct and plain values.

import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const definitions = loadSync(["tocsin/v1/executor.proto", "tocsin/v1/execution.proto"], {
  includeDirs: [fileURLToPath(new URL("../../protos", import.meta.url))],
  defaults: true,
  enums: String,
  oneofs: true,
});

export const { ExecutorService, ExecutionService } = grpc.loadPackageDefinition(definitions).tocsin.v1;

// proto-loader would send a plain object as an empty Struct, without a word.
export function toStruct(object) {
  return { fields: mapValues(object, toValue) };
}

export function fromStruct(struct) {
  return mapValues(struct?.fields ?? {}, fromValue);
}

function toValue(value) {
  if (value === null || value === undefined) return { nullValue: "NULL_VALUE" };
  if (value.toJSON) return toValue(value.toJSON());
  if (Array.isArray(value)) return { listValue: { values: value.map(toValue) } };
  if (typeof value === "object") return { structValue: toStruct(value) };
  if (typeof value === "number") return { numberValue: value };
  if (typeof value === "boolean") return { boolValue: value };
  return { stringValue: String(value) };
}

function fromValue(value) {
  if (value.kind === "structValue") return fromStruct(value.structValue);
  if (value.kind === "listValue") return value.listValue.values.map(fromValue);
  return value.kind === "nullValue" ? null : value[value.kind];
}

function mapValues(object, convert) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, convert(value)]));
}
