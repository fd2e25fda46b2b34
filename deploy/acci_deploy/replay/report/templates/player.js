// Ties the slider, the pictures and every chart's cursor to one moment.
const moments = JSON.parse(document.getElementById("moments").textContent);
const player = document.querySelector(".player");
const [slider, button, readout] = ["input", "button", "output"].map((tag) => player.querySelector(tag));
const duration = Number(player.dataset.duration) || 1;
let timer = null;

function show(index) {
  const moment = moments[index];
  slider.value = index;
  player.querySelectorAll("img").forEach((image, column) => (image.src = moment.pictures[column]));
  readout.textContent = `${moment.seconds.toFixed(2)} s · step ${moment.step} · ${moment.readings}`;
  document.body.style.setProperty("--cursor", `${(100 * moment.seconds) / duration}%`);
}

function pause() {
  clearTimeout(timer);
  timer = null;
  button.textContent = "Play";
}

function play(index) {
  show(index);
  if (index + 1 === moments.length) return pause();
  button.textContent = "Pause";
  // A long recording has seconds between its pictures, and plays faster than life.
  const wait = Math.min(0.2, moments[index + 1].seconds - moments[index].seconds);
  timer = setTimeout(play, 1000 * wait, index + 1);
}

function seek(index) {
  pause();
  show(index);
}

slider.addEventListener("input", () => seek(slider.valueAsNumber));
button.addEventListener("click", () => {
  if (timer) pause();
  else play(slider.valueAsNumber + 1 < moments.length ? slider.valueAsNumber : 0);
});
for (const plot of document.querySelectorAll(".plot")) {
  plot.addEventListener("click", (event) => {
    const box = plot.getBoundingClientRect();
    const seconds = (duration * (event.clientX - box.left)) / box.width;
    const distances = moments.map((moment) => Math.abs(moment.seconds - seconds));
    seek(distances.indexOf(Math.min(...distances)));
  });
}
show(0);
