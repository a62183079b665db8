// Small helpers for the document. Text only ever enters it as text nodes, never as markup.

export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) made.setAttribute(name, value);
  }
  made.append(...children.filter((child) => child != null));
  return made;
}

export function note(text, kind = "") {
  return element("p", { class: `note ${kind}` }, text);
}

/** Show this text in an element, or hide the element if there is none. */
export function say(target, text) {
  target.textContent = text ?? "";
  target.hidden = !text;
}

export function onAction(root, action, handler) {
  for (const button of root.querySelectorAll(`[data-action="${action}"]`)) {
    button.addEventListener("click", handler);
  }
}

export function setCurrent(target, isCurrent) {
  if (isCurrent) target.setAttribute("aria-current", "true");
  else target.removeAttribute("aria-current");
}

export function showBlob(image, blob) {
  URL.revokeObjectURL(image.src);
  image.hidden = !blob;
  if (blob) image.src = URL.createObjectURL(blob);
  else image.removeAttribute("src");
}

export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

let toastTimer;

/** One with a button stays longer. */
export function toast(text, action, onclick) {
  const box = document.querySelector("#toast");
  const clear = () => box.replaceChildren();
  box.replaceChildren(text);
  if (action) {
    const button = box.appendChild(element("button", { class: "quiet", onclick: clear }, action));
    button.addEventListener("click", onclick);
  }
  clearTimeout(toastTimer);
  toastTimer = setTimeout(clear, action ? 12_000 : 2500);
}

/** The second click of a double click lands on whatever has taken the first one's place. */
export function isRepeat(event) {
  return event.detail > 1;
}

/** A button for each other view that could read the picture. */
export function showOffers(target, views, take) {
  const offer = (view) => element("button", { onclick: () => take(view) }, `Read it as a ${view}`);
  target.replaceChildren(...views.map(offer));
}

/** Whether it worked. A page on plain HTTP beyond localhost has only the older way. */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const focused = document.activeElement;
    const holder = element("textarea", { readonly: "" }, text);
    focused.after(holder);
    holder.select();
    const copied = document.execCommand("copy");
    holder.remove();
    focused.focus();
    return copied;
  }
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
