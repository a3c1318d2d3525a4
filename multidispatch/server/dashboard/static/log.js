// Follows one job's log, and keeps only its end.

import { byId, element } from "./dom.js";

const KEPT_LINES = 2000;
const LONGEST_LINE = 4000;
const COLOUR_CODES = /\x1b\[[0-9;]*[A-Za-z]/g;
const terminal = byId("terminal"), log = byId("log"), note = byId("note");
let stream, lastSource, pending = [];

export function stopLog() {
  stream?.close();
  pending = [];
}

export function followLog(uid) {
  stopLog();
  lastSource = undefined;
  log.replaceChildren();
  note.textContent = "Loading…";
  stream = new EventSource(`jobs/${encodeURIComponent(uid)}/log`);
  stream.onmessage = ({ data }) => {
    const event = JSON.parse(data);
    note.textContent = event.note ?? "";
    if (event.last) stream.close();
    if (!event.text) return;
    if (!pending.length) requestAnimationFrame(draw);
    pending = pending.concat(event.text.slice(0, -1).split("\n")).slice(-KEPT_LINES);
  };
  stream.onerror = () => {
    stream.close(); // Left open, it would reconnect and repeat the log.
    note.textContent = "The log was interrupted. Open the job again to reload it.";
  };
}

function draw() {
  const atEnd = terminal.scrollHeight - terminal.scrollTop - terminal.clientHeight < 24;
  for (const line of pending.splice(0)) {
    const [, source, text] = line.match(/^(?:\[pod\/(\S+)\] )?(.*)$/s);
    if (source && source !== lastSource) log.append(element("div", { class: "source" }, source));
    lastSource = source;
    // A progress bar redraws itself after a carriage return. Its last state is the one to show.
    const visible = text.trimEnd().split("\r").at(-1).replace(COLOUR_CODES, "");
    log.append(element("div", {}, visible.slice(0, LONGEST_LINE) || " "));
  }
  for (let extra = log.childElementCount - KEPT_LINES; extra > 0; extra--) log.firstChild.remove();
  if (atEnd) terminal.scrollTop = terminal.scrollHeight;
}
