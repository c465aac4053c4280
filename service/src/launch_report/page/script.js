// Draws the page from the JSON in the element `data`. Names from programs only ever become text nodes.
// Times are in microseconds, and dates in Unix seconds.
"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const ROWS_AT_ONCE = 200;
const MARGIN = { left: 56, right: 12, top: 14, bottom: 22 };

function add(parent, tag, attributes = {}, text = "") {
  const isDrawing = tag === "svg" || parent instanceof SVGElement;
  const child = isDrawing ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return parent.appendChild(child);
}

const number = (value, digits = 0) => value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
const duration = (micros) => micros >= 1e6 ? `${number(micros / 1e6, 1)} s` : `${number(micros / 1e3, micros < 1e5 ? 1 : 0)} ms`;
const date = (seconds, options) => new Date(seconds * 1000).toLocaleString("en", options);
const moment = (seconds) => date(seconds, { dateStyle: "medium", timeStyle: "short" });
const sentence = (text) => text[0].toUpperCase() + text.slice(1);

function clock(micros) {
  const seconds = Math.round(micros / 1e6);
  if (seconds < 120) return `${+(micros / 1e6).toFixed(2)} s`;
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

// Draws `chart` into `svg` at its present size, on a logarithmic scale from `low` to `high`.
// Returns the function that gives the horizontal place of a time.
function draw(svg, chart, [low, high]) {
  svg.replaceChildren();
  const { width, height } = svg.getBoundingClientRect();
  const [inner, bottom] = [Math.max(1, Math.floor(width - MARGIN.left - MARGIN.right)), height - MARGIN.bottom];
  const x = (time) => MARGIN.left + inner * time / chart.length;
  const y = (micros) => bottom - (bottom - MARGIN.top) * Math.log(Math.max(micros, low) / low) / Math.log(high / low);

  for (let level = low; level <= high; level *= 10) {
    add(svg, "line", { class: "grid", x1: MARGIN.left, x2: MARGIN.left + inner, y1: y(level), y2: y(level) });
    add(svg, "text", { x: MARGIN.left - 6, y: y(level) + 4, "text-anchor": "end" }, level >= 1e6 ? `${level / 1e6} s` : `${level / 1e3} ms`);
  }
  const steps = [0.01, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600];
  const step = 1e6 * (steps.find((it) => chart.length / (it * 1e6) <= inner / 80) ?? chart.length / 1e6);
  for (let time = 0; x(time) <= width - 24; time += step) {
    add(svg, "text", { x: x(time), y: height - 4, "text-anchor": "middle" }, clock(time));
  }

  // Each pixel takes the longest of its columns, so that a spike is never thinner than that.
  let [longest, mean, isJoined] = ["", "", false];
  for (let pixel = 0; pixel < inner; pixel++) {
    const at = (it) => it * chart.columns.length / inner;
    const columns = chart.columns.slice(Math.floor(at(pixel)), Math.ceil(at(pixel + 1))).filter((it) => it[0] > 0);
    if (columns.length > 0) {
      const average = columns.reduce((sum, it) => sum + it[1], 0) / columns.length;
      longest += `M${MARGIN.left + pixel} ${bottom}V${y(Math.max(...columns.map((it) => it[0]))).toFixed(1)}h1V${bottom}z`;
      mean += `${isJoined ? "L" : "M"}${MARGIN.left + pixel + 0.5} ${y(average).toFixed(1)}`;
    }
    isJoined = columns.length > 0;
  }
  add(svg, "path", { class: "longest", d: longest, "shape-rendering": "crispEdges" });
  add(svg, "path", { class: "mean", d: mean });

  const marks = (isPipeline, shape) => {
    const own = chart.stutters.filter((it) => (it[2] !== null) === isPipeline);
    return [...new Set(own.map(([end, micros]) => `M${Math.round(x(end - micros / 2))} ${Math.round(y(micros))}${shape}`))].join("");
  };
  add(svg, "path", { class: "other", d: marks(false, "m-3.5 -5a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0 -7 0") });
  add(svg, "path", { class: "pipeline", d: marks(true, "m0 -1l-5 -9h10z") });
  add(svg, "line", { class: "cursor", y1: 0, y2: bottom, x1: -9, x2: -9 });
  return x;
}

function addChart(chart, label, scale) {
  const figure = add(byId("charts"), "figure");
  const caption = add(figure, "figcaption");
  add(caption, "strong", {}, `${label}: ${chart.headline}`);
  add(caption, "span", {}, moment(chart.ended));
  const svg = add(figure, "svg", { tabindex: 0, role: "img", "aria-label": `Frame times. ${label}: ${chart.headline}` });
  const worst = chart.columns.reduce((most, it) => Math.max(most, it[0]), 0);
  const hint = chart.stutters.length > 0 ? " Point at a stutter, or step through them with the arrow keys." : "";
  const readout = add(figure, "output", {}, `${number(chart.frames.count)} frames; the longest took ${duration(worst)}.${hint}`);

  let [x, selected] = [null, -1];
  const middle = ([end, micros]) => x(end - micros / 2);
  const select = (index) => {
    if (chart.stutters.length === 0) return;
    selected = Math.max(0, Math.min(chart.stutters.length - 1, index));
    const [end, micros, culprits] = chart.stutters[selected];
    for (const name of ["x1", "x2"]) svg.querySelector(".cursor").setAttribute(name, middle(chart.stutters[selected]));
    const cause = culprits === null ? "not from pipelines" : `waiting for ${culprits}`;
    readout.textContent = `Stutter ${selected + 1} of ${chart.stutters.length}: ${duration(micros)} at ${clock(end)}, ${cause}`;
  };
  svg.addEventListener("keydown", (event) => {
    const index = { ArrowRight: selected + 1, ArrowLeft: selected - 1, Home: 0, End: Infinity }[event.key];
    if (index !== undefined) event.preventDefault(), select(index);
  });
  svg.addEventListener("pointermove", (event) => {
    const distance = (index) => Math.abs(middle(chart.stutters[index]) + svg.getBoundingClientRect().left - event.clientX);
    select(chart.stutters.reduce((best, _, index) => distance(index) < distance(best) ? index : best, 0));
  });
  new ResizeObserver(() => {
    x = draw(svg, chart, scale);
    if (selected >= 0) select(selected);
  }).observe(svg);
}

function showFrames() {
  const charts = [[data.first, "First launch"], [data.chart, data.shown === 0 ? "Last launch" : "This launch"]].filter((it) => it[0]);
  // Both charts have one scale, so that they can be compared.
  const times = charts.flatMap(([chart]) => chart.columns.flat()).filter((it) => it > 0);
  const low = 10 ** Math.floor(Math.log10(Math.max(100, Math.min(1e4, ...times) * 0.8)));
  const high = Math.max(1e5, ...times) * 1.3;
  for (const [chart, label] of charts) addChart(chart, label, [low, high]);
  if (data.note) add(byId("charts"), "p", { id: "note" }, `${sentence(data.note)}.`);
  byId("legend").hidden = charts.length === 0;
}

function showRates() {
  byId("launches").hidden = data.launches.length === 0;
  data.launches.map((launch, index) => [launch, index]).reverse().forEach(([{ ended, hits, misses, headline }, index]) => {
    const details = `${moment(ended)}: ${number(hits)} hit, ${number(misses)} missed${headline ? `; ${headline}` : ""}`;
    const item = add(byId("rates"), "li", { title: details, "aria-label": details, ...(index === data.shown && { "aria-current": "true" }) });
    const percent = hits + misses > 0 ? Math.floor(100 * hits / (hits + misses)) : null;
    add(item, "span", {}, percent === null ? "\u2013" : `${percent}%`);
    add(add(item, "div", { class: "bar" }), "div").style.height = `${percent ?? 0}%`;
    add(item, "time", {}, date(ended, { month: "short", day: "numeric" }));
  });
}

function showMisses() {
  const launch = data.launches[data.shown];
  const rows = data.misses;
  byId("misses").hidden = !launch;
  byId("miss-table").hidden = rows.length === 0;
  if (!launch) return;
  byId("miss-note").textContent = launch.misses === 0 ? "No pipeline missed."
    : `${number(launch.misses)} missed${rows.length < launch.misses ? `, of which ${number(rows.length)} are listed` : ""}.`;

  const columns = [
    ["Debug name", (name) => name ?? "\u2013"], ["Reason"], ["Took", duration, "figure"],
    ["At", (time) => time < 0 ? "start-up" : clock(time), "figure"], ["Effect"], ["Kind"], ["Identity"],
  ];
  const [body, more] = [document.querySelector("tbody"), byId("more")];
  const showMore = () => {
    for (const row of rows.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE)) {
      const line = add(body, "tr");
      columns.forEach(([, format = (it) => it ?? "", style = ""], at) => add(line, "td", { class: style }, format(row[at])));
    }
    more.hidden = body.rows.length === rows.length;
    more.textContent = `Show more (${number(rows.length - body.rows.length)} left)`;
  };
  const collator = new Intl.Collator("en", { numeric: true });
  const headings = columns.map(([label, , style = ""], at) => {
    const heading = add(document.querySelector("thead tr"), "th", { scope: "col", class: style });
    add(heading, "button", { type: "button" }, label).addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      rows.sort((a, b) => sign * (style ? a[at] - b[at] : collator.compare(a[at] ?? "", b[at] ?? "")));
      body.replaceChildren();
      showMore();
    });
    return heading;
  });
  headings[2].setAttribute("aria-sort", "descending");
  more.addEventListener("click", showMore);
  showMore();
}

document.title = `${data.title} \u2013 vkwarm report`;
byId("title").textContent = data.title;
byId("headline").textContent = sentence(data.launches[data.shown]?.headline ?? data.note ?? "no stutter is known");
showFrames();
showRates();
showMisses();
