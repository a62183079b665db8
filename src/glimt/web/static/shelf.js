// A view's entries, each with its picture: kept in the store, in step with other tabs, and undeletable.

import { toast } from "./dom.js";
import { newId } from "./store.js";

const undos = [];

addEventListener("keydown", (event) => {
  const isUndo = event.key === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey;
  if (isUndo && !event.target.matches("input, textarea")) undos.pop()?.();
});

/** Say what was deleted, with a button that brings it back. Ctrl+Z goes further back. */
export function offerUndo(text, undo) {
  undos.push(undo);
  toast(text, "Undo", () => undos.includes(undo) && undos.splice(undos.indexOf(undo), 1)[0]());
}

/** An entry is plain data with an `id`, and the `fileId` and `name` of its picture. */
export class Shelf {
  entries = [];
  #store;
  #name;
  #changed;
  #files = new Map();

  /** `changed` is told each entry that comes, goes or changes other than by this tab's `save`. */
  constructor(store, name, changed) {
    this.#store = store;
    this.#name = name;
    this.#changed = changed;
  }

  async load() {
    this.entries = await this.#store.load(this.#name, (id, entry) => {
      const known = this.entries.find((each) => each.id === id);
      // Another tab's save has crossed a later edit of ours, and written over it.
      if (entry?.editedAt < known?.editedAt) return this.save(known);
      if (known && entry) Object.assign(known, entry);
      else if (known) this.entries.splice(this.entries.indexOf(known), 1);
      else if (entry) this.#insert(entry);
      if (known ?? entry) this.#changed(known ?? entry);
    });
  }

  /** The keys that tie entries to a new picture. */
  keep(file) {
    const fileId = newId();
    this.#files.set(fileId, file);
    this.#store.saveFile(fileId, file);
    return { fileId, name: file.name };
  }

  async file({ fileId }) {
    if (!this.#files.get(fileId)) this.#files.set(fileId, await this.#store.file(fileId));
    return this.#files.get(fileId) ?? null;
  }

  add(values) {
    const entry = { id: newId(), ...values };
    this.#insert(entry);
    this.save(entry);
    return entry;
  }

  has(entry) {
    return this.entries.includes(entry);
  }

  save(entry, change = {}) {
    Object.assign(entry, change);
    if (this.has(entry)) this.#store.save(this.#name, entry);
  }

  /** `restored` is called if the user takes it back. */
  async remove(entry, text, restored) {
    if (!this.has(entry)) return;
    this.entries.splice(this.entries.indexOf(entry), 1);
    this.#store.remove(this.#name, entry.id);
    const file = this.file(entry);
    offerUndo(text, async () => {
      this.#insert(entry);
      this.save(entry);
      if (await file) this.#store.saveFile(entry.fileId, await file);
      restored();
    });
    if ((await file) && !this.entries.some(({ fileId }) => fileId === entry.fileId))
      this.#store.removeFile(entry.fileId);
  }

  #insert(entry) {
    const at = this.entries.findLastIndex(({ id }) => id < entry.id);
    this.entries.splice(at + 1, 0, entry);
  }
}
