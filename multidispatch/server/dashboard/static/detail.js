// The panel of one job: its explanation, and its log.

import { age, badge, byId, element } from "./dom.js";
import { followLog, stopLog } from "./log.js";

let current;

export async function showDetail(job) {
  if (job === current) return;
  const before = current;
  current = job;
  byId("detail").hidden = !job;
  if (!job) return stopLog();
  if (job.uid !== before?.uid) byId("explanation").replaceChildren();
  // A new attempt has a new log.
  if (job.uid !== before?.uid || (job.state === "Running" && before.state !== "Running")) followLog(job.uid);
  byId("title").textContent = job.reference;
  const parts = await fetch(`jobs/${encodeURIComponent(job.uid)}`)
    .then((response) => response.json())
    .then(explain, () => [element("p", { class: "muted" }, "The explanation could not be loaded.")]);
  if (job === current) byId("explanation").replaceChildren(...parts.filter(Boolean));
}

function explain({ job, summary, advice, waits, attempts }) {
  const facts = { Namespace: job.namespace, Queue: job.queue, Workload: job.workload, Created: ago(job.created) };
  return [
    badge(job.state),
    element("p", { class: "summary" }, summary),
    help(advice),
    element("dl", {}, ...Object.entries(facts).flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)])),
    waits.length && element("h3", {}, "What each cluster is waiting for"),
    ...waits.map((wait) => item(wait.cluster, wait.offered ? "in its queue" : "not offered", wait.reason, wait.advice)),
    attempts.length && element("h3", {}, "Earlier attempts"),
    ...attempts.map((one) => item(one.cluster, element("span", {}, `${one.reason}, `, ago(one.ended)), one.message)),
  ];
}

const ago = (timestamp) => element("time", { datetime: timestamp, title: timestamp }, `${age(timestamp)} ago`);

setInterval(() => {
  for (const time of byId("explanation").querySelectorAll("time")) time.textContent = `${age(time.dateTime)} ago`;
}, 1000);

function item(cluster, remark, text, advice) {
  const heading = element("div", { class: "spread" }, element("strong", {}, cluster), element("span", { class: "muted" }, remark));
  return element("div", { class: "item" }, heading, element("p", {}, text), help(advice));
}

// Advice quotes its commands in backticks.
function help(advice) {
  const parts = advice?.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));
  return advice && element("p", { class: "advice" }, ...parts);
}
