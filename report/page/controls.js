// The boxes, buttons and keys, and the address.

import { byId } from "./dom.js";
import { clamp, distinct } from "./plain.js";

const KEY_STEPS = new Map(
  Object.entries({
    ArrowLeft: -1,
    ArrowUp: -1,
    ArrowRight: 1,
    ArrowDown: 1,
    PageUp: -10,
    PageDown: 10,
    Home: -Infinity,
    End: Infinity,
  }),
);
// A time that is typed may be so many seconds outside the tape, since times are shown rounded.
const TIME_SLACK = 60;
// Browsers refuse to change the address many times a second, as a key that is held down would.
const ADDRESS_PAUSE = 100;

function applyFilters(view) {
  view.setFilter({
    words: byId("search").value,
    resource: byId("resource").value,
    lane: view.model.lanes[byId("lane").value],
    showsRoutine: byId("routine").checked,
    isByTime: byId("spacing").value === "time",
  });
}

function connectFilters(view) {
  const { items, lanes, isRun, verdict } = view.model;
  const resources = distinct(items.map((item) => item.resource).filter(Boolean));
  for (const resource of resources.sort()) byId("resource").add(new Option(resource));
  for (const [index, lane] of lanes.entries()) byId("lane").add(new Option(lane.name, index));
  byId("routine").checked = items.every((item) => item.isRoutine || item.id === "end");
  byId("spacing").value = isRun ? "order" : "time";
  byId("clock").value = verdict ? "seconds" : "utc";
  for (const id of ["search", "resource", "lane", "routine", "spacing"]) {
    byId(id).oninput = () => applyFilters(view);
  }
  byId("clock").oninput = () => view.setClock(byId("clock").value);
  view.setClock(byId("clock").value);
  applyFilters(view);
}

function connectZoom(view) {
  const { axis } = view;
  const zoom = (factor) => {
    const { selected } = view;
    axis.zoom(factor, selected && axis.isInSight(selected) ? axis.positionOf(selected) : undefined);
  };
  const actions = {
    "zoom-in": () => zoom(0.5),
    "zoom-out": () => zoom(2),
    whole: () => axis.showAll(),
  };
  for (const [id, action] of Object.entries(actions)) {
    byId(id).onclick = () => {
      action();
      view.followAxis();
    };
  }
}

function connectTime(view) {
  const { clock, first, last } = view.model;
  const box = byId("time");
  box.oninput = () => box.setCustomValidity("");
  box.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    const time = clock.parse(box.value.trim());
    if (time >= first - TIME_SLACK && time <= last + TIME_SLACK) {
      view.goToTime(clamp(time, first, last));
      return;
    }
    box.setCustomValidity(
      `Give a time from ${clock.format(first, 0)} to ${clock.format(last, 0)}.`,
    );
    box.reportValidity();
  };
}

function enterList(view) {
  const { axis, selected } = view;
  byId("list").focus();
  if (selected && axis.has(selected)) view.select(selected);
  else view.step(-Infinity);
}

function connectKeys(view) {
  document.onkeydown = (event) => {
    const { key, target } = event;
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (target === byId("search") && (key === "Enter" || key === "ArrowDown")) enterList(view);
    else if (target.matches("input:not([type=checkbox]), select")) return;
    else if (key === "/") byId("search").select();
    else if (KEY_STEPS.has(key)) view.step(KEY_STEPS.get(key));
    else return;
    event.preventDefault();
  };
}

function connectAddress(view) {
  const { byId: items, failures, verdict } = view.model;
  const itemAt = (url) => items.get(new URL(url).hash.slice(1));
  const open = (item) => {
    view.inspector.tab = "event";
    view.goTo(item);
  };
  const follow = (url, otherwise) => {
    const item = itemAt(url) ?? otherwise;
    byId("lost").hidden = !new URL(url).hash || !!itemAt(url);
    if (item) open(item);
  };
  let timer = null;
  view.onSelect = (item) => {
    clearTimeout(timer);
    timer = setTimeout(() => history.replaceState(null, "", `#${item.id}`), ADDRESS_PAUSE);
  };
  window.onhashchange = (event) => follow(event.newURL);
  // A link must also work if the address already names its item.
  document.onclick = (event) => {
    const link = event.target.closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (link.href !== location.href) history.pushState(null, "", link.href);
    follow(link.href);
    byId("inspector").scrollIntoView({ block: "nearest" });
  };
  follow(location.href, failures[0]?.item ?? (verdict && items.get("exit")));
}

export function connectControls(view) {
  connectFilters(view);
  connectZoom(view);
  connectTime(view);
  connectKeys(view);
  connectAddress(view);
  window.onresize = () => view.redraw();
  matchMedia("(prefers-color-scheme: dark)").onchange = () => view.redraw();
}
