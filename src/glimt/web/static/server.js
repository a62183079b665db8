// The models of `glimt serve`, through its HTTP API.

const LONGEST_WAIT = 120; // seconds spent on a busy server

export class Backend {
  onServer = true;
  #tokenRequest = null;

  constructor(settings) {
    this.hasVqa = settings.vqa;
    this.preamble = settings.preamble;
    takeTokenFromAddress();
    addEventListener("hashchange", takeTokenFromAddress);
  }

  async readFormula(picture, tell) {
    return (await this.#post("formula", form(picture), tell)).json();
  }

  async readPage(file, page, to = "typst") {
    return (await this.#post("page", form(file, { page, to }))).json();
  }

  async readFigures(file, page) {
    return (await this.#post("page/figures", form(file, { page }))).json();
  }

  async readReceipts(file) {
    const rows = await (await this.#post("receipts", form(file))).json();
    return rows.map((row) => ({ ...row, image: file.name })); // a form escapes the quotes in a name
  }

  async askPicture(file, question, tell) {
    return (await (await this.#post("ask", form(file, { question }), tell)).json())[0];
  }

  async askRecord(record, question, tell) {
    return (await this.#post("record/ask", json({ record, question }), tell)).json();
  }

  async correct(corrections) {
    return (await this.#post("record/correct", json(corrections))).json();
  }

  async report(records, by) {
    return (await this.#post("report", json({ records, by }))).json();
  }

  async reportFile(records, by, format) {
    return (await this.#post("report/file", json({ records, by, format }))).blob();
  }

  async table(records, rows) {
    return (await this.#post("record/csv", json({ records, rows }))).blob();
  }

  async typeset(typst, markup = false) {
    return (await this.#post("typeset", json({ typst, markup }))).json();
  }

  async renderPage(file, page) {
    const response = await this.#post("picture", form(file, { page }));
    return { blob: await response.blob(), pages: Number(response.headers.get("Page-Count")) };
  }

  async #post(path, body, tell = () => {}) {
    for (let waited = 0; ;) {
      const token = sessionStorage.getItem("token");
      const headers = token ? { Authorization: `Bearer ${token}` } : {};
      const response = await fetch(`v1/${path}`, { method: "POST", headers, body }).catch(() => {
        throw outage("The server does not answer. Is glimt serve still running?");
      });
      if (response.ok) return response;
      if (response.status === 401) {
        await this.#askForToken();
      } else if (response.status === 503 && waited < LONGEST_WAIT) {
        const seconds = Number(response.headers.get("Retry-After")) || 1;
        tell("The server is busy. Waiting…");
        await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
        waited += seconds;
      } else {
        const refusal = await response.json().catch(() => ({}));
        const message = refusal.error ?? `The server failed, with status ${response.status}.`;
        throw response.status < 500 ? new Error(message) : outage(message);
      }
    }
  }

  /** Requests that are refused together share one dialog. */
  #askForToken() {
    const dialog = document.querySelector("#token");
    const input = dialog.querySelector("input");
    this.#tokenRequest ??= new Promise((resolve, reject) => {
      dialog.returnValue = input.value = "";
      dialog.onclose = () => {
        this.#tokenRequest = null;
        if (!dialog.returnValue) return reject(outage("The server needs its token."));
        sessionStorage.setItem("token", input.value.trim());
        resolve();
      };
      dialog.showModal();
    });
    return this.#tokenRequest;
  }
}

/** A failure that is no fault of what was sent. */
function outage(message) {
  return Object.assign(new Error(message), { isOutage: true });
}

/** A fragment is never sent to a server; and once taken, it leaves the address bar. */
function takeTokenFromAddress() {
  if (!location.hash.startsWith("#token=")) return;
  sessionStorage.setItem("token", location.hash.slice("#token=".length));
  history.replaceState(null, "", location.pathname);
}

function form(file, fields = {}) {
  const body = new FormData();
  body.append("image", file);
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  return body;
}

function json(content) {
  return new Blob([JSON.stringify(content)], { type: "application/json" });
}
