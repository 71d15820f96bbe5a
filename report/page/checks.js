// What each check judged and passed over, and how often each fault fired.

import { element, paragraph, table, tableRow } from "./dom.js";
import { formatCount } from "./plain.js";

function checkRow({ check, failed, judged, passedOver }) {
  const reasons = passedOver.map(({ count, reason }) =>
    element("div", "", `${formatCount(count)}: ${reason}`),
  );
  return tableRow(
    element("span", failed ? "deleted" : "", failed ? `${check} (failed)` : check),
    formatCount(judged),
    reasons,
  );
}

export function describeChecks({ model }) {
  const { checks, unclaimed, faults = [], realTimeReason, source } = model.verdict;
  const faultRows = faults.map(({ fault, fired }) => tableRow(fault, formatCount(fired)));
  return [
    checks
      ? table("counts", ["check", "judged", "passed over"], checks.map(checkRow))
      : paragraph("faint", "This tape does not say what each check judged."),
    unclaimed &&
      paragraph("", `Skipped, as the launcher does not claim them: ${unclaimed.join(", ")}.`),
    faults.length > 0 && table("counts", ["fault", "fired"], faultRows),
    realTimeReason && paragraph("", `It ran on real time, because ${realTimeReason}.`),
    source && paragraph("", `The scenario's source: ${source}`),
  ];
}
