// A receipt while the user corrects it. The page keeps what was typed; the server says what it means.

export const DETAILS = ["store", "category", "address", "phone", "date", "time", "currency"];
export const AMOUNTS = ["subtotal", "discount", "service", "tax", "tip", "rounding", "total"];
export const OTHERS = ["taxes", "payment", "paid", "change", "card", "number", "tax_id", "country"];
export const COLUMNS = ["name", "quantity", "unit_price", "total"];

/** What an entry of the shelf holds once its receipt is read. `checked` is the server's last word. */
export const drafted = (row) => ({
  state: "read",
  error: null,
  row,
  texts: {},
  items: null,
  confirmed: [],
  checked: null,
});

/** The record as far as the server has seen the corrections. One that failed has its row too. */
export const recordOf = ({ checked, row, name, error }) =>
  checked?.record ?? row ?? { image: name, total: null, items: [], warnings: [], error };

/** Without what only the picture needs, so that thousands fit in a request. */
export const brief = ({ text, evidence, ...rest }) => ({
  ...rest,
  evidence: { phone: evidence?.phone },
});

export function textOf({ row, texts }, name) {
  if (name in texts) return texts[name];
  if (name !== "taxes") return row[name] ?? "";
  return (row.taxes ?? [])
    .map(({ rate, amount }) => (rate ? `${rate}% ${amount}` : amount))
    .join("; ");
}

/** Each as `{read, texts}`: its place in the reading, and what was typed into it. */
export const itemsOf = ({ row, items }) =>
  items ?? row.items.map((_, read) => ({ read, texts: {} }));

export const faultsOf = ({ checked }) => Object.values(checked?.faults ?? {});

export const needsLook = (entry) =>
  entry.state === "read" &&
  Boolean(entry.row) &&
  faultsOf(entry).length + (recordOf(entry).review?.length ?? 0) > 0;

const corrections = ({ texts, items, confirmed }) => ({ texts, items, confirmed });

export const isChecked = (entry) => entry.checked?.of === JSON.stringify(corrections(entry));

/** Brings `checked` up to date, however much is typed meanwhile. */
export async function check(backend, entry) {
  while (entry.row && !isChecked(entry)) {
    const of = JSON.stringify(corrections(entry));
    const answer = await backend.correct({ record: entry.row, ...JSON.parse(of) });
    if (of === JSON.stringify(corrections(entry))) entry.checked = { ...answer, of };
  }
}
