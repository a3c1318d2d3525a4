// Keeps the server's rows, and redraws the page when they or the filters change.

import { showDetail } from "./detail.js";
import { byId, number } from "./dom.js";
import { choose, chosen, clearFilters, isFiltered, matching } from "./filters.js";
import { showChoices, showClusters, showStates } from "./summary.js";
import { showJobs } from "./table.js";

const jobs = new Map();
let newestFirst = [], clusters = [], loaded = false;

function take(update) {
  for (const uid of update.gone) jobs.delete(uid);
  for (const job of update.jobs) {
    const old = jobs.get(job.uid);
    jobs.set(job.uid, { ...job, movedAt: old && old.state !== job.state ? Date.now() : old?.movedAt });
  }
  const order = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
  newestFirst = [...jobs.values()].sort((a, b) => order(b.created, a.created) || order(a.workload, b.workload));
  ({ clusters, loaded } = update);
  byId("scope").textContent = update.namespace ? `namespace ${update.namespace}` : "all namespaces";
  showLink(update.problem && `Cannot read the manager: ${update.problem}. Trying again.`);
  draw();
}

function draw() {
  const candidates = matching(newestFirst);
  const shown = candidates.filter((job) => !chosen.state || job.state === chosen.state);
  showClusters(clusters);
  showStates(candidates);
  showChoices("namespace", newestFirst);
  showChoices("kind", newestFirst);
  showJobs(shown);
  showDetail(jobs.get(chosen.job));
  if (byId("search").value !== chosen.search) byId("search").value = chosen.search;
  byId("clear").hidden = !isFiltered();
  const total = `${number(jobs.size)} ${jobs.size === 1 ? "job" : "jobs"}`;
  byId("count").textContent = isFiltered() ? `${number(shown.length)} of ${total}` : total;
  byId("empty").hidden = shown.length > 0;
  if (loaded) byId("empty").textContent = jobs.size ? "No job matches these filters." : "No jobs yet. Submit one to a queue, and it appears here.";
}

function showLink(problem) {
  byId("link").textContent = byId("link").dataset.tone = problem ? "Stale" : "Live";
  byId("problem").textContent = problem;
  byId("problem").hidden = !problem;
}

const events = new EventSource("events");
events.onopen = () => jobs.clear(); // Each connection starts with everything.
events.onmessage = ({ data }) => take(JSON.parse(data));
events.onerror = () => showLink("The dashboard has stopped. Run `multidispatch dashboard` again, and open its new address.");

addEventListener("choice", draw);
for (const name of ["search", "namespace", "kind"]) {
  byId(name).oninput = ({ target }) => choose({ [name]: target.value });
}
byId("clear").onclick = clearFilters;
byId("close").onclick = () => choose({ job: "" });
onkeydown = (event) => {
  if (event.key === "Escape") choose({ job: "" });
  if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
};
