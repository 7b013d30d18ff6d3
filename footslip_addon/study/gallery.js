// Browsers allow only so many players, so a clip is loaded while it is near the window.
const watcher = new IntersectionObserver((changes) => {
  for (const { target: video, isIntersecting } of changes) {
    video.dataset.file ??= video.getAttribute("src");
    video.controls = isIntersecting;
    video.preload = "metadata";
    // The middle frame stands for a clip, since the first may be blank.
    if (isIntersecting) video.src = `${video.dataset.file}#t=${video.dataset.middle}`;
    else video.removeAttribute("src");
    video.load();
    video.onplay = () => {
      if (Math.abs(video.currentTime - video.dataset.middle) < 0.05) video.currentTime = 0;
      video.onplay = null;
    };
  }
}, { rootMargin: "200px" });
document.querySelectorAll("video").forEach((video) => watcher.observe(video));

for (const section of document.querySelectorAll("section")) {
  section.querySelector("button").onclick = () => {
    for (const video of section.querySelectorAll("video[src]")) {
      video.currentTime = 0;
      video.play();
    }
  };
}

document.querySelector("#size").oninput = ({ target }) =>
  document.body.style.setProperty("--size", `${target.value}px`);
