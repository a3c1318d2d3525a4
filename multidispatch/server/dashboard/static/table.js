// The table of jobs. Only the rows in view exist, so its cost does not grow with the fleet.

import { age, badge, byId, element, reconcile } from "./dom.js";
import { choose, chosen } from "./filters.js";

const ROW_HEIGHT = 36;
const SPARE_ROWS = 8;
const HIGHLIGHT_MS = 1500;
const table = byId("table"), rows = byId("rows");
let shown = [];

export function showJobs(jobs) {
  shown = jobs;
  table.setAttribute("aria-rowcount", jobs.length + 1);
  draw();
}

function draw() {
  const inView = Math.ceil(table.clientHeight / ROW_HEIGHT);
  const top = Math.min(Math.floor(table.scrollTop / ROW_HEIGHT), shown.length - inView);
  const first = Math.max(0, top - SPARE_ROWS);
  const visible = shown.slice(first, first + inView + 2 * SPARE_ROWS);
  rows.style.height = `${shown.length * ROW_HEIGHT}px`;
  rows.style.paddingTop = `${first * ROW_HEIGHT}px`;
  reconcile(rows, visible, (job) => job.uid, (job) => row(job, first + visible.indexOf(job)));
  table.setAttribute("aria-activedescendant", chosen.job ? `job-${chosen.job}` : "");
}

function row(job, index) {
  const cell = (attributes, ...content) => element("span", { role: "gridcell", ...attributes }, ...content);
  const kind = job.reference.split("/")[0];
  const offers = job.offeredTo.length > 1 ? `${job.offeredTo.length} clusters` : job.offeredTo[0];
  const node = element(
    "div",
    {
      id: `job-${job.uid}`,
      role: "row",
      class: Date.now() - job.movedAt < HIGHLIGHT_MS ? "row moved" : "row",
      "data-tone": job.state,
      "aria-rowindex": index + 2,
      "aria-selected": chosen.job === job.uid,
    },
    cell({ title: job.reference }, element("span", { class: "muted" }, `${kind}/`), element("b", {}, job.name)),
    cell({ class: "namespace muted" }, job.namespace),
    cell({}, badge(job.state)),
    job.cluster ? cell({}, job.cluster) : cell({ class: "muted" }, offers ? `offered to ${offers}` : "–"),
    cell({ class: "message muted", title: job.message }, job.message),
    cell({ class: "age muted", title: job.created }, age(job.created)),
  );
  node.onclick = () => choose({ job: job.uid });
  return node;
}

table.onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const index = shown.findIndex((job) => job.uid === chosen.job) + step;
  if (!shown[index]) return;
  event.preventDefault();
  const lowest = (index + 2) * ROW_HEIGHT - table.clientHeight;
  table.scrollTop = Math.max(lowest, Math.min(table.scrollTop, index * ROW_HEIGHT));
  choose({ job: shown[index].uid });
};
table.onscroll = draw;
new ResizeObserver(draw).observe(table);
setInterval(draw, 1000); // For the ages.
