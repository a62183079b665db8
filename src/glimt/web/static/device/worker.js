// Loads each model when it is first asked for, and answers the page's requests in turn.

import { FormulaReader } from "./formula/reader.js";
import { decode } from "./images.js";
import { loadRelease } from "./runtime.js";
import { VqaModel } from "./vqa/model.js";

const KINDS = { formula: FormulaReader, vqa: VqaModel };
const models = {};
let queue = Promise.resolve();

async function answer({ model, release, picture, question }) {
  const tell = (progress) => postMessage({ model, progress });
  models[model] ??= new KINDS[model](release, await loadRelease(release.files, tell));
  if (!picture) return null;
  tell(model === "formula" ? "Reading…" : "Answering…");
  const image = await decode(picture);
  return model === "formula" ? models.formula.read(image) : models.vqa.ask(image, question);
}

onmessage = ({ data }) => {
  queue = queue
    .then(() => answer(data))
    .then(
      (row) => postMessage({ number: data.number, row }),
      (error) =>
        postMessage({ number: data.number, error: error?.message || "The model failed to run." }),
    );
};
