// The marks around the scene: legends, axes and a scale bar. Names are only ever set as text.

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function legendElement(legend) {
  const made = element("div", "legend", element("span", "title", legend.title));
  for (const [, name, color] of legend.kinds ?? []) {
    const swatch = element("i", "");
    swatch.style.background = color;
    made.append(element("span", "key", swatch, name));
  }
  if (legend.ticks) {
    const ramp = made.appendChild(element("span", "ramp"));
    ramp.style.backgroundImage = `linear-gradient(to right, ${description.ramp})`;
    for (const [share, label] of legend.ticks) {
      ramp.appendChild(element("span", "", label)).style.left = `${100 * share}%`;
    }
  }
  return made;
}

function drawAxes(svg, camera) {
  const marks = ["x", "y", "z"].map((name, axis) => {
    const seen = new THREE.Vector3().setComponent(axis, 1);
    seen.transformDirection(camera.matrixWorldInverse);
    const length = Math.hypot(seen.x, seen.y);
    if (length < 0.2) return "";
    const [x, y, label] = [22 * seen.x, -22 * seen.y, 1 + 0.4 / length];
    return `<path d="M0 0L${x} ${y}"/><text x="${x * label}" y="${y * label + 4}">${name}</text>`;
  });
  svg.innerHTML = marks.join("");
}

/** `metresAcross` is the width of the stage that the bar lies on. */
function drawScaleBar(bar, metresAcross) {
  const power = 10 ** Math.floor(Math.log10(metresAcross / 5));
  const metres = [5, 2, 1].map((n) => n * power).find((n) => n <= metresAcross / 5) ?? power;
  const [factor, unit] = metres < 0.99e-3 ? [1e6, "µm"] : metres < 0.099 ? [1e3, "mm"] : [1, "m"];
  bar.textContent = `${Number((metres * factor).toPrecision(1))} ${unit}`;
  bar.style.width = `${(100 * metres) / metresAcross}%`;
}

