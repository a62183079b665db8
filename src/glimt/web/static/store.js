// The browser's own storage of pictures, readings and corrections, shared by its tabs.

import { say } from "./dom.js";

const NAME = `glimt ${location.pathname.replace(/index\.html$/, "")}`;
const VERSION = 1;
const SHELVES = ["formula", "page", "receipt"];
const UNSAVED =
  "This browser is not keeping your work, as its storage is full or turned off. " +
  "Download or copy what you need before you leave.";

const outcome = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = request.onblocked = () => reject(request.error);
  });

let count = 0;
/** Ids sort in the order in which they were made. */
export const newId = () =>
  [Date.now(), count++ % 1e6, Math.floor(Math.random() * 1e6)]
    .map((part) => String(part).padStart(6, "0"))
    .join("-");

export class Store {
  #database = null;
  #tabs = new BroadcastChannel(NAME);
  #listeners = {};
  #hasFailed = false;

  static async open() {
    const store = new Store();
    try {
      const request = indexedDB.open(NAME, VERSION);
      request.onupgradeneeded = () => {
        for (const name of ["files", ...SHELVES])
          request.result.createObjectStore(name, { keyPath: "id" });
      };
      store.#database = await outcome(request);
      store.#database.onversionchange = () => location.reload(); // a newer glimt, in another tab
    } catch {
      store.#fail();
    }
    store.#tabs.onmessage = ({ data: { shelf, id, entry } }) => {
      if (shelf) store.#listeners[shelf]?.(id, entry);
      else location.reload();
    };
    addEventListener("beforeunload", (event) => store.#hasFailed && event.preventDefault());
    return store;
  }

  /** The entries of a view. `changed` is told of each that another tab saves or, as null, deletes. */
  async load(shelf, changed) {
    this.#listeners[shelf] = changed;
    if (!this.#database) return [];
    return outcome(this.#database.transaction(shelf).objectStore(shelf).getAll());
  }

  async file(id) {
    if (!this.#database || !id) return null;
    return (await outcome(this.#database.transaction("files").objectStore("files").get(id)))?.file;
  }

  /** A picture is copied, as one that the user chose may be moved or changed on its disk. */
  async saveFile(id, file) {
    try {
      const copy = new File([await file.arrayBuffer()], file.name, { type: file.type });
      await this.#write("files", (files) => files.put({ id, file: copy }));
    } catch {} // a file that can't be opened fails where it is read
  }

  removeFile(id) {
    return this.#write("files", (files) => files.delete(id));
  }

  async save(shelf, entry) {
    await this.#write(shelf, (entries) => entries.put(entry));
    this.#tabs.postMessage({ shelf, id: entry.id, entry });
  }

  async remove(shelf, id) {
    await this.#write(shelf, (entries) => entries.delete(id));
    this.#tabs.postMessage({ shelf, id, entry: null });
  }

  async clear() {
    for (const name of ["files", ...SHELVES]) await this.#write(name, (all) => all.clear());
    this.#hasFailed = false;
    this.#tabs.postMessage({});
    location.reload();
  }

  async #write(name, change) {
    try {
      const transaction = this.#database.transaction(name, "readwrite");
      change(transaction.objectStore(name));
      transaction.commit();
      await new Promise((oncomplete, onabort) =>
        Object.assign(transaction, { oncomplete, onabort }),
      );
    } catch {
      this.#fail();
    }
  }

  #fail() {
    this.#hasFailed = true;
    say(document.querySelector("#unsaved"), UNSAVED);
  }
}
