// Helpers for arrays, maps and words.

// The index of the first element that passes `test`, where all after it do too.
export function firstWhere(array, test) {
  let low = 0;
  for (let high = array.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (test(array[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

export const distinct = (values) => [...new Set(values)];

// The value under `key`, which `make` gives if there is none yet.
export function ensure(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

// It cuts the middle, since generated names differ at their ends.
export function shorten(text, most) {
  if (text.length <= most) return text;
  const tail = Math.ceil(most / 2);
  return `${text.slice(0, most - tail - 1)}…${text.slice(-tail)}`;
}

export const formatCount = (count) => count.toLocaleString("en");

export const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

// "a, b, c and 4 more".
export function enumerate(words, most = 3) {
  const rest = words.length - most;
  return rest > 0 ? `${words.slice(0, most).join(", ")} and ${rest} more` : words.join(", ");
}

export const capitalise = (text) => text.charAt(0).toUpperCase() + text.slice(1);
