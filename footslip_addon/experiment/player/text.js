// The study's sentences, from study/language/. The page brings them, so they are there at once.

let sentences = JSON.parse(document.getElementById("sentences").textContent);

export function say(key, values = {}) {
  if (!Object.hasOwn(sentences, key)) throw new Error(`there is no sentence ${key}`);
  return sentences[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

// Someone who began before the study was edited goes on in the language that they began in.
export function useLanguageOf(study) {
  sentences = study.sentences;
  document.documentElement.lang = study.language;
  document.title = say("pageTitle");
}
