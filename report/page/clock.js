// Times as people read and type them. Everywhere else a time is a number of seconds.

const DAY = 86400;
const UNITS = { h: 3600, m: 60, s: 1, ms: 0.001 };

// "0.250s", or "59m40.000s" from ten minutes on.
export function formatSeconds(seconds, digits = 3) {
  const rounded = Number(seconds.toFixed(digits)) || 0;
  if (rounded < 600) return `${rounded.toFixed(digits)}s`;
  const hours = rounded >= 3600 ? `${Math.floor(rounded / 3600)}h` : "";
  return `${hours}${Math.floor(rounded / 60) % 60}m${(rounded % 60).toFixed(digits)}s`;
}

// "90", "-2s" or "1h30m"; else NaN.
function parseSeconds(text) {
  if (!/^-?(\d+(\.\d+)?(ms|h|m|s|$))+$/.test(text)) return NaN;
  const parts = [...text.matchAll(/([\d.]+)([a-z]*)/g)];
  const sum = parts.reduce((total, [, number, unit]) => total + number * UNITS[unit || "s"], 0);
  return text.startsWith("-") ? -sum : sum;
}

export class Clock {
  // "seconds", "utc" or "local".
  style = "seconds";

  // `epoch` is the time 0, in milliseconds since 1970. The tape lasts from `first` to `last`.
  constructor(epoch, first, last) {
    Object.assign(this, { epoch, first, last });
  }

  // By how many milliseconds the chosen zone is ahead of UTC at that moment.
  zoneOffset(moment) {
    return this.style === "local" ? -60000 * new Date(moment).getTimezoneOffset() : 0;
  }

  // "2026-03-01 23:30:10.000".
  stamp(time) {
    const moment = this.epoch + Math.round(time * 1000);
    return new Date(moment + this.zoneOffset(moment)).toISOString().replace("T", " ").slice(0, -1);
  }

  format(time, digits = 3) {
    if (this.style === "seconds") return formatSeconds(time, digits);
    const start = this.last - this.first < DAY ? "2026-03-01 ".length : "2026-".length;
    return this.stamp(time).slice(start, digits ? digits - 3 || undefined : -".000".length);
  }

  // With its date and zone.
  formatFully(time) {
    return `${this.stamp(time)} ${this.style === "local" ? "local time" : "UTC"}`;
  }

  // The time at which round numbers start, for the ticks of an axis.
  roundTime() {
    return this.style === "seconds"
      ? 0
      : -((this.epoch + this.zoneOffset(this.epoch)) / 1000) % DAY;
  }

  // Seconds, a time of day or a date with one; else NaN.
  parse(text) {
    const [, date, hour, rest, zone] =
      text.match(
        /^(?:(\d{4}-\d\d-\d\d)[T ])?(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?$/,
      ) ?? [];
    if (!hour) return parseSeconds(text);
    const suffix = zone ?? (this.style === "local" ? "" : "Z");
    const on = (day) =>
      (Date.parse(`${day}T${hour.padStart(2, "0")}${rest}${suffix}`) - this.epoch) / 1000;
    if (date) return on(date);
    // A tape may run past midnight.
    const times = [this.first, this.first + DAY].map((time) => on(this.stamp(time).split(" ")[0]));
    const distance = (time) => Math.max(this.first - time, time - this.last, 0);
    return distance(times[1]) < distance(times[0]) ? times[1] : times[0];
  }
}
