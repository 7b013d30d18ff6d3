// Stands in for JATOS's own script. It fails as that does: with text, and never with an Error.
async function server(name, body) {
  const url = `${location.origin}/publix/${name}`;
  const failed = (...why) => Promise.reject(`POST to ${url} failed: ${why.filter(Boolean).join(", ")}`);
  const reply = await fetch(url, { method: "POST", body }).catch(() => null);
  if (!reply) return failed();
  return reply.ok ? reply.json() : failed(reply.status, reply.statusText, await reply.text());
}
const unlessInvalid = (send) => (data) =>
  jatos.invalid ? Promise.reject("Can't send result data. This study run is invalid.") : send(data);
var jatos = {
  componentList: [],
  studySessionData: {},
  urlQueryParameters: {},
  invalid: false, // private in JATOS, which sets it when another tab takes the run's channel
  // It calls back even when it got no data.
  onLoad: (ready) => server("init").then((data) => Object.assign(jatos, data), () => {}).then(() => ready()),
  setStudySessionData: (data) => server("session", JSON.stringify(data)),
  appendResultData: unlessInvalid((text) => server("append", text)),
  batchSession: {
    get: (key) => jatos.batch[key],
    set: (key, value) => server("batch", JSON.stringify({ [key]: value })),
  },
  endStudy: () => server("end", "finished"),
  abortStudy: () => server("end", "aborted"),
};
