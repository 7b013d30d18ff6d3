// Stands in for JATOS's own script, with the calls that its reference describes.
const server = (name, body) =>
  fetch(`/publix/${name}`, { method: "POST", body }).then((reply) =>
    reply.ok ? reply.json() : Promise.reject(reply.status),
  );
const jatos = {
  onLoad: (ready) => server("init").then((data) => ready(void Object.assign(jatos, data))),
  setStudySessionData: (data) => server("session", JSON.stringify(data)),
  appendResultData: (text) => server("append", text),
  batchSession: {
    get: (key) => jatos.batch[key],
    set: (key, value) => server("batch", JSON.stringify({ [key]: value })),
  },
  endStudy: () => server("end", "finished"),
  abortStudy: () => server("end", "aborted"),
};
