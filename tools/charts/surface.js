// Draws each element of the class "surface" from its attribute data-surface, which holds a Surface of surface.h.
// Names reach the page only as text.
"use strict";
for (const box of document.querySelectorAll(".surface")) {
  const {measure, is_lower_better, axes, points} = JSON.parse(box.dataset.surface);
  const sign = is_lower_better ? 1 : -1;
  const [across, up] = box.querySelectorAll("select");
  const [map, view] = box.querySelectorAll("svg");
  const short = (number, digits = 3) => String(Number(number.toPrecision(digits)));
  let turn = 0.6;
  let tilt = 0.5;
  let grid;

  const add = (parent, tag, attributes, text) => {
    const element = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    if (text !== undefined) element.textContent = text;
    return element;
  };
  const write = (parent, x, y, text, anchor = "middle") => add(parent, "text", {x, y, "text-anchor": anchor}, text);

  // A few values get a cell each. More share cells of one width, in logarithms if they span a factor of 20.
  const cellsAlong = axis => {
    const values = [...new Set(points.map(point => point[axis]))].sort((a, b) => a - b);
    if (values.length <= 12) return {labels: values.map(value => short(value, 6)), of: value => values.indexOf(value)};
    const count = Math.min(12, Math.ceil(Math.sqrt(points.length)));
    const [to, back] = values[0] > 0 && values.at(-1) >= 20 * values[0] ? [Math.log, Math.exp] : [Number, Number];
    const first = to(values[0]);
    const width = (to(values.at(-1)) - first) / count;
    return {
      labels: Array.from({length: count}, (_, i) => short(back(first + (i + 0.5) * width))),
      of: value => Math.min(count - 1, Math.floor((to(value) - first) / width)),
    };
  };

  // A cell has the lowest cost of its settings. One without any is guessed from the others, by inverse distances.
  const makeGrid = () => {
    const [x, y] = [across, up].map(select => cellsAlong(select.selectedIndex));
    const cells = x.labels.flatMap((_, i) => y.labels.map((_, j) => ({i, j, cost: Infinity, settings: 0})));
    for (const point of points) {
      const cell = cells[x.of(point[across.selectedIndex]) * y.labels.length + y.of(point[up.selectedIndex])];
      cell.settings += 1;
      if (point.at(-1) !== null) cell.cost = Math.min(cell.cost, sign * point.at(-1));
    }
    // The scale ends at Tukey's fence, so that a few very bad settings do not flatten the rest.
    const costs = cells.map(cell => cell.cost).filter(Number.isFinite).sort((a, b) => a - b);
    const [low, high] = [0.25, 0.75].map(share => costs[Math.round(share * (costs.length - 1))]);
    const worst = high > low ? Math.min(costs.at(-1), high + 1.5 * (high - low)) : costs.at(-1);
    const tried = cells.filter(cell => cell.settings > 0);
    for (const cell of tried) cell.badness = Math.min(1, (cell.cost - costs[0]) / (worst - costs[0] || 1));
    for (const cell of cells.filter(cell => cell.settings === 0)) {
      const weights = tried.map(other => Math.hypot(other.i - cell.i, other.j - cell.j) ** -4);
      cell.badness = tried.reduce((sum, other, k) => sum + weights[k] * other.badness, 0) / weights.reduce((a, b) => a + b);
    }
    return {x: x.labels, y: y.labels, cells, best: costs[0], worst, isCut: worst < costs.at(-1)};
  };

  // From yellow for the best to dark blue for the worst, falling in lightness all the way.
  const colourOf = badness => `hsl(${55 + 185 * badness} ${85 - 40 * badness}% ${62 - 34 * badness}%)`;

  const drawMap = () => {
    const [left, bottom, width, height] = [88, 290, 410 / grid.x.length, 280 / grid.y.length];
    map.replaceChildren();
    for (const {i, j, cost, settings, badness} of grid.cells) {
      const place = {x: left + i * width, y: bottom - (j + 1) * height, width: width - 1, height: height - 1};
      const value = settings === 0 ? "not tried" : Number.isFinite(cost) ? short(sign * cost, 4) : "diverged";
      const cell = add(map, "rect", {...place, fill: colourOf(badness), opacity: settings > 0 ? 1 : 0.25});
      add(cell, "title", {}, `${across.value} ${grid.x[i]}, ${up.value} ${grid.y[j]}: ${value}`);
      if (cost === grid.best) cell.classList.add("best");
      if (settings === 0 || width < 60) continue;
      write(map, place.x + width / 2, place.y + height / 2 + 4, value).style.fill = badness < 0.6 ? "#000" : "#fff";
    }
    const every = Math.ceil(60 / width);
    grid.x.forEach((label, i) => i % every === 0 && write(map, left + (i + 0.5) * width, bottom + 16, label));
    grid.y.forEach((label, j) => write(map, left - 4, bottom - (j + 0.5) * height + 4, label, "end"));
    write(map, left + 205, bottom + 36, across.value);
    write(map, -150, 12, up.value).setAttribute("transform", "rotate(-90)");
  };

  // The grid fills a cube from -1 to 1. Its quadrilaterals are painted from the farthest to the nearest.
  const drawView = () => {
    const project = (x, y, z) => {
      const depth = x * Math.sin(turn) + y * Math.cos(turn);
      return [250 + 125 * (x * Math.cos(turn) - y * Math.sin(turn)),
              165 - 100 * depth * Math.sin(tilt) - 75 * z * Math.cos(tilt), depth];
    };
    const outline = corners => corners.map(([x, y]) => `${x},${y}`).join(" ");
    const side = (i, labels) => 2 * i / (labels.length - 1) - 1;
    const corner = ({i, j, badness}) => project(side(i, grid.x), side(j, grid.y), sign * (2 * badness - 1));
    const rows = grid.y.length;
    const quads = grid.cells.filter(({i, j}) => i > 0 && j > 0).map(({i, j}) => {
      const cells = [0, 1, rows + 1, rows].map(back => grid.cells[i * rows + j - back]);
      const corners = cells.map(corner);
      return {corners, depth: corners[0][2] + corners[2][2], badness: cells.reduce((sum, cell) => sum + cell.badness / 4, 0)};
    });
    view.replaceChildren();
    const floor = [[-1, -1], [1, -1], [1, 1], [-1, 1]];
    add(view, "polygon", {points: outline(floor.map(([x, y]) => project(x, y, -1))), class: "grid", fill: "none"});
    for (const [x, y] of floor) add(view, "polyline", {points: outline([project(x, y, -1), project(x, y, 1)]), class: "grid"});
    for (const {corners, badness} of quads.sort((a, b) => b.depth - a.depth))
      add(view, "polygon", {points: outline(corners), fill: colourOf(badness), stroke: "#0006", "stroke-linejoin": "round"});

    // The labels stand on the two near edges of the floor, and on the leftmost post.
    const label = ([x, y], text, anchor) => write(view, x, y + 4, text, anchor);
    const [nearX, nearY] = [Math.sin(turn) > 0 ? -1 : 1, Math.cos(turn) > 0 ? -1 : 1];
    for (const end of [-1, 1]) {
      label(project(0.85 * end, 1.22 * nearY, -1), grid.x.at(end < 0 ? 0 : -1));
      label(project(1.22 * nearX, 0.85 * end, -1), grid.y.at(end < 0 ? 0 : -1));
      const post = project(1.04 * nearY, -1.04 * nearX, end > 0 ? 1 : -0.85);
      const worst = (grid.isCut ? (is_lower_better ? "\u2265 " : "\u2264 ") : "") + short(sign * grid.worst, 4);
      label(post, end * sign < 0 ? short(sign * grid.best, 4) : worst, "end");
    }
    label(project(0, 1.4 * nearY, -1), across.value);
    label(project(1.4 * nearX, 0, -1), up.value);
    label(project(nearY, -nearX, 1.3), measure);
  };

  const turnBy = (sideways, downwards) => {
    turn += sideways / 100;
    tilt = Math.max(0.05, Math.min(1.5, tilt + downwards / 100));
    drawView();
  };
  view.onpointerdown = event => view.setPointerCapture(event.pointerId);
  view.onpointermove = event => event.buttons !== 0 && turnBy(event.movementX, event.movementY);
  view.onkeydown = event => {
    const step = {ArrowLeft: [-10, 0], ArrowRight: [10, 0], ArrowUp: [0, -10], ArrowDown: [0, 10]}[event.key];
    if (step) turnBy(...step);
    return !step;
  };

  // The two axes always differ.
  const redraw = (changed, other) => {
    if (other.selectedIndex === changed.selectedIndex) other.selectedIndex = changed.selectedIndex === 0 ? 1 : 0;
    grid = makeGrid();
    drawMap();
    drawView();
  };
  for (const select of [across, up]) select.append(...axes.map(name => new Option(name, name)));
  across.onchange = () => redraw(across, up);
  up.onchange = () => redraw(up, across);
  redraw(across, up);
}
