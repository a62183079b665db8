// Starts the page: chooses where the models run, and hands incoming files to the view in front.

import { say, setCurrent } from "./dom.js";
import { FormulaView } from "./formula/view.js";
import { listenForFiles } from "./intake.js";
import { ReceiptView } from "./receipt/view.js";

async function start() {
  const settings = await (await fetch("settings.json", { cache: "no-cache" })).json();
  const onServer = settings.backend === "server";
  const { Backend } = await import(onServer ? "./server.js" : "./device/backend.js");
  const backend = new Backend(settings);

  const has = { server: onServer, device: !onServer };
  for (const part of document.querySelectorAll("[data-needs]"))
    part.hidden = !has[part.dataset.needs];
  document.querySelector("#choose").accept = onServer
    ? "image/*,.pdf,.heic,.heif,.tif,.tiff"
    : "image/*";

  const views = {
    formula: new FormulaView(document.querySelector("#formula-view"), backend),
    receipt: new ReceiptView(document.querySelector("#receipt-view"), backend),
  };
  const inFront = () => (location.hash === "#receipt" ? "receipt" : "formula");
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
