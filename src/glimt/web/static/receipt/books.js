// The sums of all receipts, their duplicates, and the downloads.

import { counted, download, element, say } from "../dom.js";
import { brief, check, faultsOf, recordOf } from "./draft.js";

const PAUSE = 300; // milliseconds
const FILES = { xlsx: "receipts.xlsx", beancount: "receipts.beancount", csv: "statement.csv" };

export class Books {
  duplicates = new Map(); // by entry, the words that say whose it is
  #root;
  #backend;
  #shelf;
  #changed;
  #timer;
  #turn = 0;

  /** `changed` is told when the duplicates are known anew, and `choose` an entry that has a fault. */
  constructor(root, backend, shelf, { changed, choose }) {
    this.#root = root;
    this.#backend = backend;
    this.#shelf = shelf;
    this.#changed = changed;
    root.querySelector(".sums select").addEventListener("change", () => this.update());
    for (const button of root.querySelectorAll("[data-download]"))
      button.addEventListener("click", () => this.#download(button.dataset.download, choose));
  }

  update() {
    clearTimeout(this.#timer);
    if (this.#backend.onServer) this.#timer = setTimeout(() => this.#addUp(), PAUSE);
  }

  get #by() {
    return this.#root.querySelector(".sums select").value;
  }

  async #addUp() {
    const [turn, by] = [++this.#turn, this.#by];
    const entries = this.#shelf.entries.filter(({ state }) => ["read", "failed"].includes(state));
    const table = this.#root.querySelector(".sums tbody");
    const left = this.#root.querySelector(".sums .hint");
    try {
      for (const entry of entries) await check(this.#backend, entry);
      const report = await this.#backend.report(entries.map(recordOf).map(brief), [by]);
      if (turn !== this.#turn) return;
      const cells = (sum) => [
        sum[by] ?? "Unknown",
        sum.currency ?? "?",
        sum.count,
        sum.total,
        sum.tax,
      ];
      const row = (sum) => element("tr", {}, ...cells(sum).map((cell) => element("td", {}, cell)));
      table.replaceChildren(...report.sums.map(row));
      const uncounted = new Set(
        report.notices.filter((n) => !n.counted).map((n) => entries[n.record]),
      );
      const names = [...uncounted].map(({ name }) => name).join(", ");
      say(left, names && `Not counted, as a duplicate or for want of a total: ${names}.`);
      this.#root.querySelector(".sums summary span").textContent = uncounted.size
        ? `${counted(uncounted.size, "receipt")} not counted`
        : "";
      const whose = ({ record, of, reason }) => [
        entries[record],
        `${entries[of].name} again: ${reason}`,
      ];
      this.duplicates = new Map(report.duplicates.map(whose));
      this.#changed();
    } catch (error) {
      table.replaceChildren();
      say(left, error.message);
    }
  }

  async #download(kind, choose) {
    const entries = [...this.#shelf.entries];
    try {
      for (const entry of entries) await check(this.#backend, entry);
      const faulty = entries.find((entry) => faultsOf(entry).length);
      if (faulty) {
        choose(faulty);
        throw new Error(`${faulty.name}: ${faultsOf(faulty)[0]}`);
      }
      const records = entries.map(recordOf);
      if (kind === "json") {
        const json = JSON.stringify(records, null, 2);
        download("receipts.json", new Blob([json], { type: "application/json" }));
      } else if (kind in FILES) {
        const file = await this.#backend.reportFile(records.map(brief), [this.#by], kind);
        download(file.type === "application/zip" ? "statements.zip" : FILES[kind], file);
      } else download(`${kind}.csv`, await this.#backend.table(records.map(brief), kind));
      say(this.#root.querySelector(".refusal"), null);
    } catch (error) {
      say(this.#root.querySelector(".refusal"), error.message);
    }
  }
}

export const isResults = ({ name }) => /\.(json|jsonl|ndjson)$/i.test(name);

/** The opened records that were read from this file. One with no fingerprint goes by its name. */
export async function ownersOf(file, entries) {
  const bare = entries.filter(({ fileId }) => !fileId);
  const digest = bare.length ? await sha256(file).catch(() => "") : "";
  return bare.filter(({ row, name }) => {
    const known = row?.fingerprint?.match(/^sha256:(\w+)/)?.[1];
    return known ? digest.startsWith(known) : name === file.name;
  });
}

/** Plain HTTP beyond localhost has no `crypto.subtle`, and a picture is then read anew. */
async function sha256(file) {
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer()));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** The records of a download, or of `glimt receipt --json`. */
export async function readResults(file) {
  const text = (await file.text()).trim();
  const lines = () => text.split("\n").filter((line) => line.trim());
  let records;
  try {
    records = text.startsWith("[") ? JSON.parse(text) : lines().map((line) => JSON.parse(line));
  } catch {}
  if (
    !records?.length ||
    !records.every((each) => typeof each?.image === "string" && "total" in each)
  )
    throw new Error("The file is not a picture, nor the JSON of receipts that glimt has read.");
  return records;
}
