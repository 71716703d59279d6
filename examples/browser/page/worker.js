// Starts the engine, which then takes this worker's messages.
importScripts("wasm_exec.js");

async function run() {
  const go = new Go();
  const { instance } = await WebAssembly.instantiateStreaming(fetch("engine.wasm"), go.importObject);
  await go.run(instance);
  throw new Error("it ended, perhaps for lack of memory");
}

run().catch(reportError);
