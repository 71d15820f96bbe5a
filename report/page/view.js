// What is filtered and selected, and keeping the parts of the page in step with that.

import { Axis } from "./axis.js";
import { STARTING } from "./changes.js";
import { byId } from "./dom.js";
import { Filter } from "./filter.js";
import { showHeading } from "./heading.js";
import { Inspector } from "./inspector.js";
import { ItemList } from "./list.js";
import { NodeChart } from "./nodes.js";
import { Overview } from "./overview.js";
import { clamp, firstWhere, formatCount } from "./plain.js";
import { markStories, showStories } from "./stories.js";
import { Timeline } from "./timeline.js";

const MANY_STARTING = 20;

export class View {
  selected = null;

  constructor(model) {
    this.model = model;
    // The chart and the cluster are shown as they were just after the item at this place.
    this.moment = { place: Infinity, time: model.last };
    this.axis = new Axis(model);
    this.filter = new Filter(model);
    this.overview = new Overview(this);
    this.timeline = new Timeline(this);
    this.list = new ItemList(this);
    this.chart = new NodeChart(this);
    this.inspector = new Inspector(this);
  }

  setClock(style) {
    this.model.clock.style = style;
    byId("list").dataset.clock = style;
    showHeading(this.model);
    showStories(this.model);
    markStories(this.selected);
    this.inspector.show();
    this.redraw();
  }

  setFilter(choices) {
    const { axis, selected } = this;
    this.filter.set(choices);
    const { items, routine } = this.filter.apply();
    axis.isByTime = choices.isByTime;
    axis.setItems(items);
    this.hiddenAsRoutine = routine;
    this.showCount();
    this.draw();
    if (selected && axis.has(selected)) {
      axis.showAround(selected);
      this.list.scrollTo(selected.rank, 0.6);
    } else {
      axis.showAll();
      // A cluster's starting state would fill the list.
      const firstNews = items.findIndex((item) => item.type !== STARTING);
      this.list.scrollTo(firstNews > MANY_STARTING ? firstNews - 1 : 0, 0);
    }
    this.inspector.show();
    this.redraw();
  }

  showCount() {
    const [shown, all] = [this.axis.items, this.model.items].map((items) =>
      formatCount(items.length),
    );
    byId("count").textContent = `${shown} of ${all} events`;
    byId("routine-count").textContent = this.hiddenAsRoutine
      ? `(${formatCount(this.hiddenAsRoutine)})`
      : "";
  }

  // An item that is asked for joins the others, whatever the filters say, until those change.
  admit(item) {
    const { axis } = this;
    if (axis.has(item)) return;
    axis.setItems(axis.items.toSpliced(axis.rankOf(item), 0, item));
    this.showCount();
    this.draw();
  }

  select(item, moment = { place: Math.max(item.place, item.change?.place ?? 0), time: item.time }) {
    this.admit(item);
    this.selected = item;
    this.moment = moment;
    this.axis.reveal(item);
    this.list.reveal(item.rank);
    markStories(item);
    this.inspector.show();
    this.redraw();
    this.onSelect?.(item);
  }

  // As `select`, and the timeline comes close enough to read.
  goTo(item, moment) {
    this.admit(item);
    this.axis.showAround(item);
    this.select(item, moment);
  }

  // Selects the last item up to then.
  goToTime(time) {
    const lastOf = (items) => items[Math.max(firstWhere(items, (item) => item.time > time) - 1, 0)];
    const { place } = lastOf(this.model.items);
    this.goTo(lastOf(this.axis.items) ?? this.model.items[place], { place, time });
  }

  step(by) {
    const { axis, selected } = this;
    if (!axis.items.length) return;
    let rank = axis.rankAt(axis.from) + (Number.isFinite(by) ? 0 : by);
    if (selected) rank = axis.rankOf(selected) + by - (by > 0 && !axis.has(selected) ? 1 : 0);
    this.select(axis.items[clamp(rank, 0, axis.items.length - 1)]);
  }

  // The timeline has been moved, so the list goes to the selected item there, or else the first.
  followAxis() {
    const { axis, selected } = this;
    if (selected && axis.has(selected) && axis.isInSight(selected)) this.list.reveal(selected.rank);
    else this.list.scrollTo(axis.rankAt(axis.from), 0);
    this.redraw();
  }

  // The canvases settle how much room the list has, so they come first.
  draw() {
    this.axis.setWidth(byId("timeline").clientWidth);
    for (const part of [this.overview, this.timeline, this.chart, this.list]) part.draw();
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.draw();
    });
  }
}
