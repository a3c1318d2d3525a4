// The filters and the chosen job. They live in the address, so that a reload keeps them.

const FILTERS = ["search", "namespace", "kind", "cluster", "state"];

export const chosen = Object.fromEntries([...FILTERS, "job"].map((name) => [name, ""]));
for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
  if (Object.hasOwn(chosen, name)) chosen[name] = value;
}

export function choose(changes) {
  Object.assign(chosen, changes);
  const given = Object.entries(chosen).filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(given)}`);
  dispatchEvent(new Event("choice"));
}

export const toggle = (name, value) => choose({ [name]: chosen[name] === value ? "" : value });
export const clearFilters = () => choose(Object.fromEntries(FILTERS.map((name) => [name, ""])));
export const isFiltered = () => FILTERS.some((name) => chosen[name]);

// Leaves out the state, because each state's count should follow the other filters.
export function matching(jobs) {
  const { namespace, kind, cluster } = chosen;
  const words = chosen.search.toLowerCase().split(/\s+/).filter(Boolean);
  const text = (job) => `${job.namespace} ${job.reference} ${job.queue} ${job.cluster} ${job.message}`.toLowerCase();
  return jobs.filter(
    (job) =>
      (!namespace || job.namespace === namespace) &&
      (!kind || job.kind === kind) &&
      (!cluster || job.cluster === cluster || job.offeredTo.includes(cluster)) &&
      words.every((word) => text(job).includes(word)),
  );
}
