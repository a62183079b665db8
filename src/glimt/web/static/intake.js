// Every way in for a picture: paste, drop, the file chooser and the camera.

import { onAction, toast } from "./dom.js";

export function listenForFiles(take) {
  for (const way of ["choose", "camera"]) {
    const input = document.getElementById(way);
    onAction(document, way, () => input.click());
    input.addEventListener("change", () => {
      const files = [...input.files];
      input.value = ""; // so that the same file can be chosen again
      if (files.length) take(files);
    });
  }

  addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    const isTyping = event.target.matches?.("input, textarea");
    // Office programs copy text with a picture of it, and in a field the text is what is meant.
    if (isTyping && types.includes("text/plain")) return;
    if (!files.length) return toast("The clipboard holds no picture.");
    event.preventDefault();
    take([...files]);
  });

  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const showTarget = (shown) => document.body.classList.toggle("dragging", shown);
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    showTarget(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || showTarget(false));
  addEventListener("drop", async (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    showTarget(false);
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const files = (await Promise.all(items.map(droppedFiles))).flat();
    if (files.length) take(files);
    else toast("The folder holds no pictures.");
  });
}

function droppedFiles(item) {
  const entry = item.webkitGetAsEntry();
  return entry?.isDirectory ? picturesIn(entry) : [item.getAsFile()];
}

async function picturesIn(folder) {
  const reader = folder.createReader();
  const some = () => new Promise((resolve) => reader.readEntries(resolve, () => resolve([])));
  const entries = [];
  for (let batch = await some(); batch.length; batch = await some()) entries.push(...batch);
  const files = [];
  for (const entry of entries.sort((a, b) => a.name.localeCompare(b.name))) {
    if (entry.name.startsWith(".")) continue;
    if (entry.isDirectory) files.push(...(await picturesIn(entry)));
    else files.push(await new Promise((resolve, reject) => entry.file(resolve, reject)));
  }
  return files.filter((file) => /^image\/|\/pdf$/.test(file.type) || /\.hei[cf]$/i.test(file.name));
}
