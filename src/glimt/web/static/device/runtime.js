// The only place that makes ONNX Runtime sessions, from files whose hashes match.

import * as ort from "../runtime/ort.js";

const site = (path) => new URL(`../${path}`, import.meta.url).href;

ort.env.logLevel = "error";
ort.env.wasm.wasmPaths = { mjs: site("runtime/ort-wasm.js"), wasm: site("runtime/ort-wasm.wasm") };
ort.env.wasm.numThreads = crossOriginIsolated ? Math.min(4, navigator.hardwareConcurrency) : 1;

export const { Tensor } = ort;

export function integers(values, shape) {
  return new Tensor("int64", BigInt64Array.from(values, BigInt), shape);
}

/** By name, a session for each graph; and `tokens`, the parsed vocabulary. */
export async function loadRelease(files, tell) {
  const total = Object.values(files).reduce((sum, file) => sum + file.bytes, 0);
  let arrived = 0;
  const count = (bytes) =>
    tell(`Fetching the model: ${Math.floor((100 * (arrived += bytes)) / total)}%`);
  const contents = await Promise.all(Object.values(files).map((file) => fetchFile(file, count)));
  tell("Starting the model…");
  const loaded = {};
  for (const name of Object.keys(files)) {
    const content = contents.shift();
    loaded[name] =
      name === "tokens"
        ? JSON.parse(new TextDecoder().decode(content))
        : await ort.InferenceSession.create(content, {
            logSeverityLevel: 3,
            enableMemPattern: false,
          });
  }
  return loaded;
}

async function fetchFile({ path, sha256 }, count) {
  const failed = (cause) => new Error(`The model's file ${path} ${cause}. Try reloading the page.`);
  const counter = new TransformStream({
    transform(chunk, controller) {
      count(chunk.length);
      controller.enqueue(chunk);
    },
  });
  const response = await fetch(site(path)).catch(() => null);
  const content =
    response?.ok &&
    (await new Response(response.body.pipeThrough(counter)).arrayBuffer().catch(() => null));
  if (!content) throw failed("could not be fetched");
  // A page on plain HTTP beyond localhost is given no means of hashing.
  if (crypto.subtle && hexadecimal(await crypto.subtle.digest("SHA-256", content)) !== sha256) {
    throw failed("is damaged: its SHA-256 does not match");
  }
  return new Uint8Array(content);
}

function hexadecimal(buffer) {
  return Array.from(new Uint8Array(buffer), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
