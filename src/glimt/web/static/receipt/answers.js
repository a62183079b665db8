// One question and its answer, with the rationale: which operation was applied to which value.

import { element, note, say } from "../dom.js";

const READERS = { ocr: "the record", vqa: "TinyReceiptVQA" };

/** A list item that shows progress until `ask`, which is given a way to tell of it, settles. */
export function answerItem(question, ask) {
  const progress = element("p", { class: "progress" }, "Answering…");
  ask((text) => say(progress, text)).then(
    (row) => progress.replaceWith(...describe(row)),
    (error) => progress.replaceWith(note(error.message, "error")),
  );
  return element("li", {}, element("p", { class: "asked" }, question), progress);
}

function describe(row) {
  const isFound = row.answer !== null;
  const reasons = {
    Field: row.field,
    Operation: row.op,
    Value: row.value,
    Confidence: isFound ? `${Math.round(100 * row.confidence)}%` : null,
    From: READERS[row.reader],
  };
  const terms = Object.entries(reasons)
    .filter(([, value]) => value)
    .map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value)));
  return [
    element("p", { class: isFound ? "answer" : "answer absent" }, row.answer ?? "Not found"),
    element("dl", { class: "rationale" }, ...terms),
    ...row.warnings.map((warning) => note(warning)),
  ];
}
