// Draws the report that page.cpp embeds. Text from the log reaches the page only as text nodes and attribute values.
"use strict";

/**
 * @typedef {[x: number, bytesByLevel: number[], queue: number, evictedBytes: number]} Moment
 * @typedef {[name: string, amount: number]} Tally
 * @typedef {(string | number)[]} Row
 * @typedef {{title: string, neededSize: string, verdict: string, capacity: ?number, millis: ?number,
 *   methodCount: number, peakBytes: number, evictions: number, deoptimizations: number, levels: Tally[],
 *   timeline: Moment[], packages: Tally[], failures: Tally[], loops: Row[], methods: Row[]}} Report
 * @typedef {{name: string, color: string, values: number[]}} Series
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {[heading: string, format: (value: any) => string]} Column
 */

/** @type {(id: string) => HTMLElement} */
const part = id => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {Report} */
const report = JSON.parse(part("report").textContent ?? "");
const search = /** @type {HTMLInputElement} */ (part("search"));

const LEVEL_COLORS = ["#7b6bb8", "#9aa2af", "#5b9bd5", "#f0b13c", "#dd5a21", "#b0243c", "#6d1445"];
const ROWS_AT_A_TIME = 50;

/** @type {(values: number[]) => number} */
const sum = values => values.reduce((a, b) => a + b, 0);
/** @type {(value: number) => string} */
const count = value => value.toLocaleString("en-US", {maximumFractionDigits: 1});
/** @type {(bytes: number) => string} */
const size = bytes =>
  bytes < 1024 ? `${count(bytes)} B` : bytes < 2 ** 20 ? `${count(bytes / 1024)} KB` : `${count(bytes / 2 ** 20)} MB`;
/** @type {(x: number) => string} */
const when = x => (report.millis === null ? `event ${count(x)}` : x < 1000 ? `${count(x)} ms` : `${x / 1000} s`);

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) => HTMLElement} */
function make(tag, attributes, ...children) {
  const isDrawing = ["svg", "path", "line", "text"].includes(tag);
  const node = document.createElementNS(`http://www.w3.org/${isDrawing ? "2000/svg" : "1999/xhtml"}`, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return /** @type {HTMLElement} */ (node);
}

/** @type {(text: string) => HTMLElement} */
const note = text => make("p", {class: "note"}, text);

/** Round values from 0 to `top`. @type {(top: number, most: number, areBytes: boolean) => number[]} */
function ticks(top, most, areBytes) {
  const least = Math.max(top / most, 1);
  const base = areBytes ? 2 : 10;
  const power = base ** Math.floor(Math.log(least) / Math.log(base));
  const step = [1, 2, 5, 10].map(factor => factor * power).find(each => each >= least) ?? least;
  return Array.from({length: Math.floor(top / step) + 1}, (_, i) => i * step);
}

/** @type {(event: MouseEvent, lines: string[]) => void} */
function showTip(event, lines) {
  const tip = part("tip");
  tip.textContent = lines.join("\n");
  tip.hidden = false;
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${event.clientY + 14}px`;
}

/**
 * Stacked steps: each value holds from its x until the next.
 * @type {(id: string, height: number, xs: number[], series: Series[], areBytes: boolean, limit: ?number) => void}
 */
function drawChart(id, height, xs, series, areBytes, limit) {
  const [left, right, top, bottom] = [62, part(id).clientWidth - 34, 8, height - 20];
  const format = areBytes ? size : count;
  const highest = Math.max(1, ...xs.map((_, i) => sum(series.map(each => each.values[i]))));
  const showsLimit = limit !== null && limit < 2 * highest;
  const yTop = Math.max(highest, showsLimit ? limit : 0) * 1.04;
  const xTop = Math.max(1, report.millis ?? 0, ...xs) * 1.002;
  const x = (/** @type {number} */ value) => left + (value / xTop) * (right - left);
  const y = (/** @type {number} */ value) => bottom - (value / yTop) * (bottom - top);

  const svg = make("svg", {width: part(id).clientWidth, height, role: "img"});
  for (const tick of ticks(yTop, 4, areBytes)) {
    svg.append(make("line", {x1: left, x2: right, y1: y(tick), y2: y(tick)}),
               make("text", {x: left - 8, y: y(tick) + 4, "text-anchor": "end"}, format(tick)));
  }
  for (const tick of ticks(xTop, Math.max(2, (right - left) / 100), false))
    svg.append(make("text", {x: x(tick), y: height - 4, "text-anchor": "middle"}, when(tick)));
  for (let layers = series.length; layers > 0; --layers) {
    const steps = xs.map((at, i) => `H${x(at)}V${y(sum(series.slice(0, layers).map(each => each.values[i])))}`);
    svg.append(make("path", {d: `M${left} ${bottom}${steps.join("")}H${right}V${bottom}Z`, fill: series[layers - 1].color}));
  }
  if (showsLimit) svg.append(make("line", {class: "limit", x1: left, x2: right, y1: y(limit), y2: y(limit)}));
  svg.onmousemove = event => {
    const i = Math.max(0, xs.findLastIndex(at => x(at) <= event.clientX - svg.getBoundingClientRect().left));
    showTip(event, [when(xs[i]), ...series.map(each => `${each.name}: ${format(each.values[i])}`)]);
  };
  svg.onmouseleave = () => (part("tip").hidden = true);
  part(id).replaceChildren(svg);
}

/** Moments hold equal numbers of events, so an amount is first regrouped into equal stretches of the axis.
 * @type {(value: (moment: Moment) => number, combine: (a: number, b: number) => number) => [number[], number[]]} */
function regroup(value, combine) {
  const end = Math.max(report.millis ?? 0, report.timeline[report.timeline.length - 1][0]);
  const step = ticks(Math.max(end, 1), 200, false)[1];
  const values = Array(Math.floor(end / step) + 1).fill(0);
  for (const moment of report.timeline) {
    const i = Math.floor(moment[0] / step);
    values[i] = combine(values[i], value(moment));
  }
  return [values.map((_, i) => i * step), values];
}

/** @type {() => void} */
function drawTimelines() {
  if (report.timeline.length === 0) {
    for (const id of ["use", "queue", "evictions"]) part(id).replaceChildren(note("The log has no compilations."));
    return;
  }
  const levels = report.levels
    .map(([name], level) => ({name, color: LEVEL_COLORS[level], values: report.timeline.map(each => each[1][level])}))
    .filter((_, level) => report.levels[level][1] > 0);
  part("legend").replaceChildren(...levels.flatMap(each => [make("i", {style: `background:${each.color}`}), each.name]));
  drawChart("use", 190, report.timeline.map(each => each[0]), levels, true, report.capacity);
  const [xs, waiting] = regroup(each => each[2], Math.max);
  drawChart("queue", 110, xs, [{name: "waiting", color: "#4c8f83", values: waiting}], false, null);
  const [, evicted] = regroup(each => each[3], (a, b) => a + b);
  if (report.evictions > 0) drawChart("evictions", 110, xs, [{name: "evicted", color: "#b0243c", values: evicted}], true, null);
  else part("evictions").replaceChildren(note(report.capacity === null ? "Only a log with the topic codecache tells of them." : "None."));
}

/** Tiles `box` in proportion to `amounts`, which are sorted, in strips whose tiles are as square as may be.
 * @type {(amounts: number[], box: Box) => Box[]} */
function tile(amounts, box) {
  const areaPerUnit = (box.width * box.height) / sum(amounts);
  const areas = amounts.map(amount => amount * areaPerUnit);
  const free = {...box};
  /** @type {Box[]} */
  const tiles = [];
  while (tiles.length < areas.length) {
    const isColumn = free.width >= free.height;
    const side = isColumn ? free.height : free.width;
    const first = tiles.length;
    const worstRatio = (/** @type {number} */ total, /** @type {number} */ last) =>
      Math.max((side * side * areas[first]) / total ** 2, total ** 2 / (side * side * areas[last]));
    let [end, total] = [first + 1, areas[first]];
    while (end < areas.length && worstRatio(total + areas[end], end) <= worstRatio(total, end - 1)) total += areas[end++];
    const thickness = total / side;
    let offset = 0;
    for (const area of areas.slice(first, end)) {
      const length = area / thickness;
      tiles.push(isColumn ? {x: free.x, y: free.y + offset, width: thickness, height: length}
                          : {x: free.x + offset, y: free.y, width: length, height: thickness});
      offset += length;
    }
    free[isColumn ? "x" : "y"] += thickness;
    free[isColumn ? "width" : "height"] -= thickness;
  }
  return tiles;
}

/** Packages that share their first two names lie together, in one hue. @type {() => void} */
function drawTreemap() {
  /** @type {Map<string, Tally[]>} */
  const families = new Map();
  for (const each of report.packages) {
    const family = each[0].split("/", 2).join("/");
    families.set(family, [...(families.get(family) ?? []), each]);
  }
  const amounts = (/** @type {Tally[]} */ packages) => packages.map(each => each[1]);
  const sorted = [...families.values()].sort((a, b) => sum(amounts(b)) - sum(amounts(a)));
  const treemap = part("treemap");
  treemap.replaceChildren();
  const whole = {x: 0, y: 0, width: treemap.clientWidth, height: treemap.clientHeight};
  tile(sorted.map(each => sum(amounts(each))), whole).forEach((familyBox, family) => {
    tile(amounts(sorted[family]), familyBox).forEach((box, i) => {
      const [path, bytes] = sorted[family][i];
      const name = path.replaceAll("/", ".") || "(unnamed)";
      const style = `left:${box.x}px;top:${box.y}px;width:${box.width}px;height:${box.height}px;` +
                    `background:hsl(${(210 + family * 137) % 360} 38% ${36 + (i % 3) * 4}%)`;
      const labels = box.width > 56 && box.height > 20 ? [name, size(bytes)].slice(0, box.height > 38 ? 2 : 1) : [];
      const button = make("button", {style, title: `${name}: ${size(bytes)}`}, ...labels.map(each => make("span", {}, make("bdi", {}, each))));
      button.onclick = () => {
        search.value = `package:${path.replaceAll("/", ".")}`;
        drawMethods(ROWS_AT_A_TIME);
        search.scrollIntoView({behavior: "smooth"});
      };
      treemap.append(button);
    });
  });
}

/** @type {(columns: Column[], rows: Row[]) => HTMLElement} */
function table(columns, rows) {
  return make("table", {}, make("tr", {}, ...columns.map(([heading]) => make("th", {}, heading))),
              ...rows.map(row => make("tr", {}, ...columns.map(([, format], i) => make("td", {}, format(row[i]))))));
}

/** @type {Column[]} */
const methodColumns = [["Method", String], ["Level", String], ["Code", size], ["Compiled", count], ["Deoptimized", count],
                       ["Evicted", count], ["Failed", count]];
if (report.methods.some(row => row[7] !== 0)) methodColumns.push(["CPU time", micros => `${count(micros / 1000)} ms`]);
const order = {column: 3, isAscending: false};
/** @type {(text: string) => string} */
const folded = text => text.toLowerCase().replaceAll("/", ".");

/** Every word must occur; "package:a.b" asks for exactly that package. @type {(row: Row, words: string[]) => boolean} */
function matches(row, words) {
  const name = String(row[0]);
  const packageOf = () => folded(name.slice(0, Math.max(0, name.lastIndexOf("/", name.indexOf(".")))));
  return words.every(word => (word.startsWith("package:") ? packageOf() === word.slice(8) : folded(name).includes(word)));
}

/** @type {(shown: number) => void} */
function drawMethods(shown) {
  const words = folded(search.value).split(/\s+/).filter(Boolean);
  const rows = report.methods.filter(row => matches(row, words));
  const drawn = table(methodColumns, rows.slice(0, shown));
  drawn.querySelectorAll("th").forEach((heading, column) => {
    heading.replaceChildren(make("button", {}, methodColumns[column][0]));
    if (column === order.column) heading.setAttribute("aria-sort", order.isAscending ? "ascending" : "descending");
    heading.onclick = () => {
      order.isAscending = column === order.column ? !order.isAscending : column === 0;
      order.column = column;
      const key = (/** @type {Row} */ row) => (column === 1 ? report.levels.findIndex(([name]) => name === row[1]) : row[column]);
      report.methods.sort((a, b) => (Number(key(a) > key(b)) - Number(key(a) < key(b))) * (order.isAscending ? 1 : -1));
      drawMethods(shown);
    };
  });
  part("methods").replaceChildren(drawn);
  const omitted = report.methodCount - report.methods.length;
  part("matches").textContent = `${count(rows.length)} of ${count(report.methods.length)}` +
                                (omitted > 0 ? `; the ${count(omitted)} least compiled are left out` : "");
  part("more").hidden = rows.length <= shown;
  part("more").onclick = () => drawMethods(Math.min(2 * shown, shown + 5000));
}

/** @type {() => void} */
function drawPage() {
  document.title = `JIT report: ${report.title}`;
  part("title").textContent = report.title;
  part("needed").textContent = `-XX:ReservedCodeCacheSize=${report.neededSize}`;
  part("verdict").textContent = report.verdict;
  const figures = [["methods", count(report.methodCount)], ["compilations", count(sum(report.levels.map(each => each[1])))],
                   ["peak code", size(report.peakBytes)], ["deoptimizations", count(report.deoptimizations)],
                   ["evictions", count(report.evictions)], ["duration", report.millis === null ? "unknown" : when(report.millis)]];
  part("figures").append(...figures.map(([name, value]) => make("div", {}, make("b", {}, value), make("span", {class: "note"}, name))));
  part("loops").append(report.loops.length === 0 ? note("No method was deoptimized or invalidated more than once.") :
    table([["Method", String], ["Code discarded", count], ["Deoptimized", count], ["Most often", String]], report.loops));
  part("failures").append(report.failures.length === 0 ? note("None.") : table([["Reason", String], ["Count", count]], report.failures));
  search.oninput = () => drawMethods(ROWS_AT_A_TIME);
  drawMethods(ROWS_AT_A_TIME);
  const drawPictures = () => (drawTimelines(), drawTreemap());
  drawPictures();
  addEventListener("resize", drawPictures);
}

drawPage();
