// The models on this device. They run in a worker, so that the page stays responsive.

import { findFault } from "./syntax.js";

export class Backend {
  onServer = false;
  #settings;
  #worker = null;
  #calls = new Map(); // by number, each {resolve, reject, tell}
  #count = 0;

  constructor(settings) {
    this.#settings = settings;
    this.hasVqa = true;
  }

  /** Start fetching a view's model. A failure shows when the model is needed, and tried again. */
  prepare(view) {
    this.#call({ model: view === "formula" ? "formula" : "vqa" }).catch(() => {});
  }

  readFormula(picture, tell) {
    return this.#call({ model: "formula", picture }, tell);
  }

  /** There is no Typst here, so this only refuses what is plainly wrong. */
  async typeset(typst) {
    const fault = await findFault(typst);
    if (fault) throw new Error(fault);
    return {};
  }

  askPicture(picture, question, tell) {
    return this.#call({ model: "vqa", picture, question }, tell);
  }

  #call(request, tell = () => {}) {
    this.#worker ??= this.#start();
    return new Promise((resolve, reject) => {
      const number = this.#count++;
      this.#calls.set(number, { resolve, reject, tell, model: request.model });
      this.#worker.postMessage({ ...request, number, release: this.#settings[request.model] });
    });
  }

  #start() {
    const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    worker.onmessage = ({ data: { number, model, progress, row, error } }) => {
      if (progress) {
        for (const call of this.#calls.values()) if (call.model === model) call.tell(progress);
        return;
      }
      const { resolve, reject } = this.#calls.get(number);
      this.#calls.delete(number);
      if (error) reject(new Error(error));
      else resolve(row);
    };
    worker.onerror = () => {
      const failure = new Error(
        "The models could not be started: check the connection, or try a newer browser.",
      );
      for (const { reject } of this.#calls.values()) reject(failure);
      this.#calls.clear();
      worker.terminate();
      this.#worker = null;
    };
    return worker;
  }
}
