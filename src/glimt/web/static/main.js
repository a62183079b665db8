// Starts the page: chooses where the models run, and hands incoming files to the view in front.

import { onAction, say, setCurrent } from "./dom.js";
import { FormulaView } from "./formula/view.js";
import { listenForFiles } from "./intake.js";
import { PageView } from "./page/view.js";
import { ReceiptView } from "./receipt/view.js";
import { Store } from "./store.js";

async function start() {
  const settings = await (await fetch("settings.json", { cache: "no-cache" })).json();
  const onServer = settings.backend === "server";
  const { Backend } = await import(onServer ? "./server.js" : "./device/backend.js");
  const backend = new Backend(settings);

  const has = { server: onServer, device: !onServer };
  for (const part of document.querySelectorAll("[data-needs]"))
    part.hidden = !has[part.dataset.needs];
  document.querySelector("#choose").accept = onServer
    ? "image/*,.pdf,.heic,.heif,.tif,.tiff,.json,.jsonl"
    : "image/*";

  const store = await Store.open();
  onAction(document, "clear", () => {
    if (confirm("Delete every picture, reading and correction from this browser?")) store.clear();
  });
  const handOver = (name, file) => {
    location.hash = name;
    views[name].add([file]);
  };
  const kinds = { formula: FormulaView, ...(onServer && { page: PageView }), receipt: ReceiptView };
  const views = {};
  for (const [name, View] of Object.entries(kinds))
    views[name] = new View(document.querySelector(`#${name}-view`), backend, store, handOver);
  await Promise.all(Object.values(views).map((view) => view.load()));
  const inFront = () =>
    Object.keys(views).find((name) => location.hash === `#${name}`) ?? "formula";
  const showView = () => {
    for (const [name, view] of Object.entries(views)) {
      view.root.hidden = name !== inFront();
      setCurrent(document.querySelector(`nav [href="#${name}"]`), name === inFront());
    }
    backend.prepare?.(inFront());
  };
  addEventListener("hashchange", showView);
  showView();
  listenForFiles((files) => views[inFront()].add(files));
}

const notice = document.querySelector("#not-started");
say(notice, null);
start().catch((error) =>
  say(notice, `The page could not start (${error.message}). Try reloading it.`),
);
