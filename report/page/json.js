// JSON as it was written. JSON.parse would round long numbers and reorder some keys.
//
// A tree is a Map, an array, or a string that spells any other value.

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]|[^\s,:{}[\]"]+/g;

// `json` must be valid.
export function parseTree(json) {
  const tokens = json.match(TOKEN);
  let next = 0;
  const read = () => {
    const token = tokens[next++];
    if (token[0] === '"') return JSON.stringify(JSON.parse(token));
    if (token !== "{" && token !== "[") return token;
    const tree = token === "{" ? new Map() : [];
    while (tokens[next] !== "}" && tokens[next] !== "]") {
      if (token === "{") tree.set(JSON.parse(tokens[next++]), read());
      else tree.push(read());
    }
    next++;
    return tree;
  };
  return read();
}

export function printTree(tree, indent = "") {
  if (typeof tree === "string") return tree;
  const isList = Array.isArray(tree);
  const [open, close] = isList ? "[]" : "{}";
  const inner = `${indent}  `;
  const lines = [...tree.entries()].map(
    ([key, value]) =>
      `${inner}${isList ? "" : `${JSON.stringify(key)}: `}${printTree(value, inner)}`,
  );
  return lines.length ? `${open}\n${lines.join(",\n")}\n${indent}${close}` : open + close;
}

// Undefined if there is no such thing.
export function treeAt(tree, ...keys) {
  return keys.reduce((part, key) => (part instanceof Map ? part.get(key) : undefined), tree);
}
