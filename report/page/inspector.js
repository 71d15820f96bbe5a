// The pane with tabs: the selected event, the cluster at that moment, and the checks.

import { describeChecks } from "./checks.js";
import { describeCluster } from "./cluster.js";
import { describeItem } from "./detail.js";
import { byId, paragraph, setChildren } from "./dom.js";

const HINT =
  "Click an event, or step with the arrow keys. Drag the timeline to move, and scroll it to zoom.";

const describeSelected = ({ model, selected }) =>
  selected ? describeItem(model, selected) : paragraph("faint", HINT);

const TABS = { event: describeSelected, cluster: describeCluster, checks: describeChecks };

export class Inspector {
  tab = "event";
  turn = 0;

  constructor(view) {
    this.view = view;
    for (const tab of Object.keys(TABS)) byId(`tab-${tab}`).onclick = () => this.show(tab);
    byId("tab-checks").hidden = !view.model.verdict;
  }

  async show(tab = this.tab) {
    this.tab = tab;
    for (const each of Object.keys(TABS)) byId(`tab-${each}`).ariaPressed = each === tab;
    const turn = ++this.turn;
    byId("detail").ariaBusy = true;
    const parts = await TABS[tab](this.view);
    // Unpacking takes a while, and the user may have gone on.
    if (turn !== this.turn) return;
    setChildren(byId("detail"), parts);
    byId("detail").ariaBusy = false;
  }
}
