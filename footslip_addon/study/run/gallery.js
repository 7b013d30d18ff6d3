// Browsers allow only so many players, so a clip is loaded while it is near the window.
const watcher = new IntersectionObserver((changes) => {
  for (const { target: video, isIntersecting } of changes) {
    video.dataset.file ??= video.getAttribute("src");
    video.preload = "metadata";
    // The middle frame stands for a clip, since the first may be blank.
    if (isIntersecting) video.src = `${video.dataset.file}#t=${video.dataset.middle}`;
    else video.removeAttribute("src");
    video.load();
  }
}, { rootMargin: "200px" });

// Clips that play together have the same sound, if any, so only the first is heard.
function play(video, place = 0) {
  video.muted = place > 0;
  video.currentTime = 0;
  video.play();
}

// A browser's own controls would cover the feet.
for (const video of document.querySelectorAll("video")) {
  watcher.observe(video);
  video.onclick = () => (video.paused ? play(video) : video.pause());
  video.onended = () => (video.currentTime = video.dataset.middle);
}

for (const section of document.querySelectorAll("section")) {
  section.querySelector("button").onclick = () => section.querySelectorAll("video[src]").forEach(play);
}

document.querySelector("#size").oninput = ({ target }) =>
  document.body.style.setProperty("--size", `${target.value}px`);
