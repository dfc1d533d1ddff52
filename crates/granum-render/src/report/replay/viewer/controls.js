// The form below the canvas, and the start. Without WebGL the still picture stays.

/** How long playing all frames should take in s, and the fewest and most frames a second. */
const PACE = { seconds: 5, slowest: 2, fastest: 12 };

function connect(figure, view) {
  const form = figure.querySelector("form");
  const inputs = form.elements;
  const { times, colorings, maps } = description;
  const add = (select, names) => select.append(...names.map((name) => new Option(name)));
  add(inputs.grains, [...Object.keys(colorings), "grey", "hidden"]);
  add(inputs.map, Object.keys(maps));
  inputs.map.parentElement.hidden = inputs.map.length === 1;
  Object.assign(inputs.frame, { max: times.length - 1, value: description.opening });
  // Three digits of the run's length, and of the scene's size.
  const fixed = (value, whole) =>
    value.toFixed(Math.min(Math.max(2 - Math.floor(Math.log10(whole || 100)), 0), 12));

  function show() {
    const frame = inputs.frame.valueAsNumber;
    const axis = "xyz".indexOf(inputs.cut.value);
    view.grains.show(frame, inputs.grains.value);
    view.surfaces.show(frame, inputs.walls.value, inputs.map.value);
    view.cutAt = axis < 0 ? null : { axis, metres: inputs.depth.valueAsNumber };
    view.redraw();
    let place = `t = ${fixed(times[frame], times.at(-1))} s`;
    if (view.cutAt) {
      const metres = Number(fixed(view.cutAt.metres, DIAGONAL / unitsPerMetre));
      place += `, cut at ${inputs.cut.value} = ${metres} m`;
    }
    figure.querySelector(".clock").textContent = place;
    const legends = [colorings[inputs.grains.value], maps[inputs.map.value]].filter(Boolean);
    figure.querySelector(".legends").replaceChildren(...legends.map(legendElement));
  }

  let timer = 0;
  function play(isWanted) {
    clearInterval(timer);
    const rate = Math.min(Math.max(times.length / PACE.seconds, PACE.slowest), PACE.fastest);
    const advance = () => {
      inputs.frame.value = (inputs.frame.valueAsNumber + 1) % times.length;
      show();
    };
    timer = isWanted ? setInterval(advance, 1000 / rate) : 0;
    inputs.play.textContent = isWanted ? "Pause" : "Play";
  }

  // The form hears of each input after the control itself.
  form.addEventListener("input", show);
  inputs.play.addEventListener("click", () => play(!timer));
  inputs.frame.addEventListener("input", () => play(false));
  inputs.view.addEventListener("input", () => view.look(inputs.view.value));
  view.orbit.addEventListener("start", () => (inputs.view.value = "turned"));
  inputs.cut.addEventListener("input", () => {
    const axis = "xyz".indexOf(inputs.cut.value);
    const [min, max] = description.bounds.map((corner) => corner[axis]);
    inputs.depth.hidden = axis < 0;
    if (axis >= 0) Object.assign(inputs.depth, { min, max, value: description.middle[axis] });
  });
  inputs.map.addEventListener("input", () => {
    // One ramp of colours should not stand for two things at once.
    if (maps[inputs.map.value] && colorings[inputs.grains.value]) inputs.grains.value = "grey";
  });
  show();
}

function start(figure) {
  // The buffer is kept so that the page prints with the view that is on show.
  const options = { antialias: false, preserveDrawingBuffer: true };
  const context = figure.querySelector("canvas").getContext("webgl2", options);
  if (!context) return;
  connect(figure, new View(figure.querySelector(".stage"), context));
  figure.querySelector(".viewer").hidden = false;
  for (const still of figure.querySelectorAll(".still, .if-still")) still.hidden = true;
}

start(document.getElementById("replay"));
