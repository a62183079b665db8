// What can be said of an edited formula without Typst itself.

let names;

/** A sentence about the first fault, or null if none shows. */
export async function findFault(formula) {
  names ??= fetch(new URL("names.json", import.meta.url))
    .then(async (response) => new Set(await response.json()))
    .catch(() => (names = null));
  const known = await names;
  const blank = (text) => " ".repeat(text.length);
  const math = formula.replace(
    /"(?:[^"\\]|\\.)*"|\\u\{\w*\}|\\.|#h\([^()]*\)|#\w+|(?<=[(,;] *)[a-z-]+:(?!=)/gs,
    blank,
  );
  const fault = (text, at) => `${text} See character ${[...formula.slice(0, at)].length + 1}.`;
  if (math.includes('"')) return fault("A string is not closed.", math.indexOf('"'));
  if (math.includes("$")) return fault("A formula takes no $.", math.indexOf("$"));
  const open = [];
  for (const { 0: sign, index } of math.matchAll(/\p{L}{2}\(|[()]/gu))
    if (sign === ")") open.pop();
    else open.push(sign.length > 1 ? index + 2 : null);
  const call = open.find((at) => at !== null);
  if (call !== undefined) return fault("A bracket is not closed.", call);
  for (const { 0: name, index } of math.matchAll(/(?<![\p{L}.])[A-Za-z]{2,}/gu))
    if (known && !known.has(name))
      return fault(
        `Typst does not know ${name}: part its letters with spaces, or put it in quotes.`,
        index,
      );
  const loose = math.match(/[_^/](?=\s*(?:[_^/]|$))/);
  return loose && fault(`Something must follow the ${loose[0]}.`, loose.index);
}
