// The procedures' own Python files, run in MicroPython.

import { loadMicroPython } from "./lib/micropython.js";

// Returns a function that runs statements on `given`, and returns their `result`.
export async function python({ sources, protocol }) {
  const interpreter = await loadMicroPython({ url: "lib/micropython.wasm", pystack: 16384 });
  interpreter.FS.mkdir("/experiment");
  for (const [name, source] of Object.entries(sources)) interpreter.FS.writeFile(name, source);
  const call = (statements, given) => {
    interpreter.globals.set("text", JSON.stringify(given));
    interpreter.runPython(`import json\ngiven = json.loads(text)\nresult = None\n${statements}`);
    interpreter.runPython("text = json.dumps(result)");
    return JSON.parse(interpreter.globals.get("text"));
  };
  call("from experiment.session import Session\nprotocol = given", protocol);
  return call;
}
