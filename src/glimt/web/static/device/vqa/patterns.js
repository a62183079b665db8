// Python's regular expressions, whose classes know all of Unicode, as JavaScript's.

const WORD = String.raw`[\p{L}\p{N}_]`;
const CLASSES = {
  "\\d": String.raw`\p{Nd}`,
  "\\D": String.raw`\P{Nd}`,
  "\\w": WORD,
  "\\b": `(?:(?<=${WORD})(?!${WORD})|(?<!${WORD})(?=${WORD}))`,
  "\\s": String.raw`[\p{White_Space}\x1c-\x1f]`,
  "\\S": String.raw`[^\p{White_Space}\x1c-\x1f]`,
};

/** A tag for templates. A leading (?i) ignores case, and a dot matches any character. */
export function pattern(...template) {
  const source = String.raw(...template).replace(/\\./g, (escape) => CLASSES[escape] ?? escape);
  return new RegExp(source.replace("(?i)", ""), source.startsWith("(?i)") ? "isu" : "su");
}

const SPACES = pattern`\s+`;

/** Python's `text.split()`. */
export function words(text) {
  return text.split(SPACES).filter(Boolean);
}
