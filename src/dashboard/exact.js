// JSON whose numbers keep their digits: a bigint or a decimal does not fit a double.

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const DIGITS = "\u0000digits";

export function parseExactly(text) {
  const wrap = (token) => (token.startsWith('"') ? token : JSON.stringify({ [DIGITS]: token }));

  return JSON.parse(text.replace(STRING_OR_NUMBER, wrap));
}

function toJson(value) {
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(toJson).join(", ")}]`;
  if (Object.hasOwn(value, DIGITS)) return value[DIGITS];

  const fields = Object.entries(value).map(([name, field]) => `${toJson(name)}: ${toJson(field)}`);
  return `{${fields.join(", ")}}`;
}

/** Takes any part of what `parseExactly` gave. */
export function showExactly(value) {
  return typeof value === "string" ? value : toJson(value);
}
