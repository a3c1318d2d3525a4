// The cards of the clusters, the counts by state, and the lists to filter by.

import { badge, byId, element, number, reconcile } from "./dom.js";
import { chosen, toggle } from "./filters.js";

// In the order of a job's life. The rest appear only while a job is in them.
const USUAL = new Map([
  ["Queued", "Waiting for quota on the manager"],
  ["Waiting", "Waiting for a worker"],
  ["Running", "On a worker"],
  ["Succeeded", "Finished well"],
  ["Failed", "Finished badly"],
]);

export function showClusters(clusters) {
  reconcile(byId("clusters"), clusters, (cluster) => cluster.name, (cluster) => {
    const card = element(
      "button",
      { class: "cluster card", "data-tone": cluster.health, "aria-pressed": chosen.cluster === cluster.name },
      element("span", { class: "spread" }, element("strong", {}, cluster.name), badge(cluster.health)),
      element("span", { class: "muted" }, `${number(cluster.running)} running · ${number(cluster.waiting)} waiting`),
      ...cluster.quotas.map(quota),
      cluster.message && element("span", { class: "trouble", title: cluster.message }, cluster.message),
    );
    card.onclick = () => toggle("cluster", cluster.name);
    return card;
  });
}

function quota({ resource, used, nominal, free, share }) {
  const fill = element("span"), percent = Math.round(share * 100);
  fill.style.width = `${percent}%`;
  return element(
    "span",
    { class: "quota", title: `${free} free` },
    element("span", { class: "spread" }, element("span", { class: "muted" }, resource), `${used} / ${nominal}`),
    element("span", { class: share < 1 ? "bar" : "bar full", role: "meter", "aria-label": resource, "aria-valuenow": percent }, fill),
  );
}

export function showStates(jobs) {
  const counts = new Map([...USUAL.keys(), chosen.state].filter(Boolean).map((state) => [state, 0]));
  for (const job of jobs) counts.set(job.state, (counts.get(job.state) ?? 0) + 1);
  const states = [...USUAL.keys(), ...[...counts.keys()].filter((state) => !USUAL.has(state)).sort()];
  reconcile(byId("states"), states, String, (state) => {
    const tile = element(
      "button",
      { class: "state", "data-tone": counts.get(state) ? state : "", "aria-pressed": chosen.state === state, title: USUAL.get(state) ?? "" },
      element("span", { class: "muted" }, state),
      element("strong", {}, number(counts.get(state))),
    );
    tile.onclick = () => toggle("state", state);
    return tile;
  });
}

export function showChoices(name, jobs) {
  const values = [...new Set(["", chosen[name], ...jobs.map((job) => job[name])])].sort();
  reconcile(byId(name), values, String, (value) => element("option", { value }, value || `All ${name}s`));
  if (byId(name).value !== chosen[name]) byId(name).value = chosen[name];
}
