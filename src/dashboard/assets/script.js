// Every page works without this. It fetches the pages that links and forms lead to, and patches
// the differences in, so that the scroll position, the focus and what is being typed all stay.

const POLL_MS = 1000;
const TYPING_MS = 120;
const DOUBLE_CLICK_MS = 600;

const main = document.getElementById("main");
const notice = document.getElementById("notice");
const offline = document.getElementById("offline");

// Counts what the person has asked for. An answer that a later request has overtaken is dropped.
let asked = 0;
let waiting = 0;
let typing;
// The form that says what the page shows, where that is too long or private for an address.
const question = main.querySelector("form[data-instant][method=post]");

// A form has a field called `id`, which hides the property.
const idOf = (node) => node.getAttribute?.("id") ?? "";
const fieldsOf = (form) => [...form.querySelectorAll("textarea, input:not([type=hidden])")];
const isChanged = (field) =>
  field.type === "checkbox"
    ? field.checked !== field.defaultChecked
    : field.value !== field.defaultValue;

// Tells whether someone is at work in a form. Its hidden fields then stay as they are too, so that
// an edit of something that has changed meanwhile is refused as stale.
function isInUse(node) {
  if (!node.matches?.("form[method=post]") || "released" in node.dataset) return false;
  const isOpen = "editor" in node.dataset || "returned" in node.dataset;
  return isOpen || fieldsOf(node).some(isChanged);
}

const holdsFormInUse = (node) =>
  isInUse(node) || [...(node.querySelectorAll?.("form") ?? [])].some(isInUse);

function patchAttributes(old, fresh) {
  // What the person has folded or unfolded stays so, and what has the focus keeps it.
  const isTheirs = (name) =>
    (name === "open" && old.localName === "details") ||
    (name === "tabindex" && old === document.activeElement);
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && !isTheirs(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !isTheirs(name)) old.setAttribute(name, value);
  }
}

// A suggestion that is no longer made stays only for the sake of what was typed in it.
function markOutdated(card) {
  const textContent = "This suggestion no longer holds. Copy what you typed, and dismiss it.";
  card.classList.add("outdated");
  card.append(Object.assign(document.createElement("p"), { className: "refusal", textContent }));
}

function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (isInUse(old) || (old.matches(".editing") && holdsFormInUse(old))) return;
  patchAttributes(old, fresh);
  const kindOf = (node) => idOf(node) || node.nodeName + (node.getAttribute?.("name") ?? "");
  const unmatched = Map.groupBy(old.childNodes, kindOf);
  const pairs = [...fresh.childNodes].map((node) => [unmatched.get(kindOf(node))?.shift(), node]);
  const kept = new Set();
  for (const node of [...unmatched.values()].flat()) {
    if (holdsFormInUse(node)) kept.add(node);
    else node.remove();
  }
  [...kept].filter((node) => node.matches(".question:not(.outdated)")).forEach(markOutdated);
  let place = old.firstChild;
  for (const [own, node] of pairs) {
    // Moving an element takes the focus off it, so white space makes way.
    while (place && place !== own && (kept.has(place) || (own && !place.tagName))) {
      place = place.nextSibling;
    }
    if (own && own === place) place = place.nextSibling;
    else old.insertBefore(own ?? node, place);
    if (own) patch(own, node);
  }
}

// Marks the words that match the search, and those in which two texts differ.
function highlight() {
  if (!CSS.highlights) return;
  const wordsIn = (text) => [...text.toLowerCase().matchAll(/[\p{L}\p{N}]+/gu)];
  const rangesIn = (element, isMarked) =>
    wordsIn(element.textContent)
      .filter(([word]) => isMarked(word))
      .map(({ 0: word, index }) => {
        const node = element.firstChild;
        const ends = { startOffset: index, endOffset: index + word.length };
        return new StaticRange({ startContainer: node, endContainer: node, ...ends });
      });
  const sought = wordsIn(document.getElementById("q")?.value ?? "").filter(([w]) => w.length > 2);
  const matches = [...main.querySelectorAll(".facts .text")].flatMap((text) =>
    rangesIn(text, (word) => sought.some(([start]) => word.startsWith(start))),
  );
  const differences = [...main.querySelectorAll("[data-compare]")].flatMap((pair) => {
    const texts = [...pair.querySelectorAll(".text")];
    const isOneSided = pair.querySelector("del + del, ins + ins");
    if (texts.length !== 2 || isOneSided) return [];
    const [first, second] = texts.map((text) => new Set(wordsIn(text.textContent).flat()));
    // Marks on nearly every word would point at nothing.
    const shared = [...first].filter((word) => second.has(word)).length;
    if (2 * shared < Math.min(first.size, second.size)) return [];
    return texts.flatMap((text) => rangesIn(text, (word) => !first.has(word) || !second.has(word)));
  });
  CSS.highlights.set("marked", new Highlight(...matches, ...differences));
}

async function load(address, options) {
  try {
    const response = await fetch(address, options);
    const text = await response.text();
    const isPage = response.headers.get("content-type")?.startsWith("text/html");
    // A dashboard that was started again on this port has another token.
    offline.hidden = isPage || response.status !== 403;
    return { response, text, page: isPage && new DOMParser().parseFromString(text, "text/html") };
  } catch {
    offline.hidden = false;
    return { text: "The dashboard does not answer. What you typed is still here." };
  }
}

function show(page) {
  const { here } = main.dataset;
  patch(main, page.getElementById("main"));
  // A page that says why it cannot be shown is looked at again, in case that is fixed.
  main.dataset.here ??= here;
  history.replaceState(null, "", main.dataset.here);
  highlight();
}

function announce(text) {
  const box = Object.assign(document.createElement("div"), { className: "notice failure" });
  box.append(Object.assign(document.createElement("p"), { textContent: text }));
  notice.replaceChildren(box);
}

// The forms of a fact's editor, or of a suggestion, come and go together.
function formsAround(element) {
  const group = element.closest(".editing, .question");
  return [...(group?.querySelectorAll("form") ?? [element.closest("form")])];
}

// Returns what was typed in a form, but for a confirmation, which counts once.
const typedIn = (form) =>
  fieldsOf(form)
    .filter((field) => isChanged(field) && !("once" in field.dataset))
    .map(({ name, value, checked }) => ({ name, value, checked }));

// In a form that has come back, even what the server filled in is not saved.
const holdsWriting = (form) => "returned" in form.dataset || fieldsOf(form).some(isChanged);
const writtenIn = (form) =>
  "returned" in form.dataset
    ? fieldsOf(form).map(({ name, value }) => ({ name, value }))
    : typedIn(form);

function putBack(id, typed) {
  const form = document.getElementById(id);
  const fields = form ? fieldsOf(form) : [];
  for (const { name, ...state } of typed) {
    Object.assign(fields.find((field) => field.name === name) ?? {}, state);
  }
}

// Lets the next patch have a form.
function release(form) {
  form.reset();
  form.dataset.released = "";
}

// Puts the focus where the person was, or else on what they have just changed.
function refocus(rows) {
  const shown = main.querySelector(".shown");
  shown?.scrollIntoView({ block: "nearest" });
  if (document.activeElement !== document.body) return;
  // Never a button: a second press of the key would act on another row.
  const near = shown ?? rows.find((row) => row?.isConnected) ?? main;
  const link = near.querySelector(":scope > .actions a");
  if (!link) near.tabIndex = -1;
  (link ?? near).focus({ preventScroll: true });
}

// Returns the row that an element is in, and then those that may take its place.
function rowsAround(element) {
  const row = element.closest("li, .card");
  const rows = [...main.querySelectorAll(".facts > .fact, .timeline > li, .question")];
  const at = rows.indexOf(row);
  return at < 0 ? [row] : [...rows.slice(at), ...rows.slice(0, at).reverse()];
}

// After a click, whatever slides under the pointer is covered until a double click is over.
const shield = Object.assign(document.createElement("div"), { className: "shield" });
let shielding;
function keepShield() {
  clearTimeout(shielding);
  shielding = setTimeout(() => (waiting ? keepShield() : shield.remove()), DOUBLE_CLICK_MS);
}

// Fetches what the person has asked for. Until it is there, no poll starts or is shown.
async function ask(address, options) {
  const number = ++asked;
  waiting++;
  const answer = await load(address, options);
  waiting--;
  keepShield();
  return { ...answer, isLatest: number === asked };
}

async function visit(address, options) {
  const { page, text, isLatest } = await ask(address, options);
  if (!isLatest) return;
  if (page) show(page);
  else announce(text);
  if (page && question) notice.replaceChildren();
}

const sending = (form, button) => ({
  method: "POST",
  body: new URLSearchParams(new FormData(form, button)),
});

function search(form) {
  if (form === question) visit(form.getAttribute("action"), sending(form));
  else visit(`${form.getAttribute("action")}?${new URLSearchParams(new FormData(form))}`);
}

async function send(form, button) {
  if (form.ariaBusy) return;
  const [request, rows] = [sending(form, button), rowsAround(form)];
  // An edit that is not saved yet goes along when its fact is moved.
  const editor = formsAround(form).find((own) => own !== form && "editor" in own.dataset);
  const isEditing = editor && holdsWriting(editor);
  if (isEditing) request.body.set("editing", "yes");
  const edit = isEditing ? writtenIn(editor) : [];
  form.ariaBusy = "true";
  const { response, page, text } = await ask(form.getAttribute("action"), request);
  form.ariaBusy = null;
  if (!page) return announce(text);
  if (!page.querySelector("main[data-here]")) {
    return announce(page.querySelector("main p").textContent);
  }
  const returned = page.querySelector("[data-returned]");
  if (returned) return takeBack(form, idOf(returned), page);
  // A form that is refused and has no place on the new page stays as it is.
  // But a confirmation counts once, and only for the preview that it was given for.
  if (response.redirected || idOf(form) === "preview") formsAround(form).forEach(release);
  const successor = response.redirected && page.querySelector("[data-editor]");
  show(page);
  if (successor) putBack(idOf(successor), edit);
  notice.replaceChildren(...page.getElementById("notice").childNodes);
  refocus(rows);
}

// Shows a page on which a form has come back, under this id, with a refusal or a preview. The server
// never returns a suspected secret, so what was typed is put back from here.
function takeBack(form, id, page) {
  const place = document.getElementById(id);
  if (place && place !== form && fieldsOf(place).some(isChanged)) {
    return announce(page.querySelector(".refusal").textContent);
  }
  const typed = formsAround(form).map((own) =>
    own === form ? [id, typedIn(own)] : [idOf(own), writtenIn(own)],
  );
  [...formsAround(form), place ?? form].forEach(release);
  show(page);
  notice.replaceChildren();
  for (const [id, states] of typed) putBack(id, states);
  const fields = fieldsOf(document.getElementById(id));
  if (document.activeElement.matches("#purge [type=checkbox]")) return;
  (fields.find((field) => field.ariaInvalid) ?? fields.find((field) => !field.value))?.focus();
}

async function poll() {
  const [started, number] = [performance.now(), asked];
  if (!document.hidden && !waiting) {
    const headers = main.dataset.tag ? { "If-None-Match": main.dataset.tag } : {};
    const { page } = await load(main.dataset.here, { headers, ...(question && sending(question)) });
    if (page && number === asked && !typing) show(page);
  }
  // A large store is asked less often, so that an open tab never keeps a core busy.
  setTimeout(poll, Math.min(Math.max(POLL_MS, 10 * (performance.now() - started)), 15 * POLL_MS));
}

document.addEventListener("input", ({ target: { form } }) => {
  if (!form || !("instant" in form.dataset)) return;
  clearTimeout(typing);
  typing = setTimeout(() => {
    typing = undefined;
    search(form);
  }, TYPING_MS);
});

// A preview and its confirmation hold only for the words that they were given for.
document.addEventListener("input", ({ target }) => {
  if (!target.matches("#purge [name=words]")) return;
  for (const part of target.form.querySelectorAll("#purge-preview, .refusal")) part.remove();
  target.form.elements.confirm.value = "";
});

// A box that widens or narrows a purge leads to a new preview.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("#purge [type=checkbox]") || !target.form.elements.words.value) return;
  target.form.requestSubmit(target.form.elements.preview);
});

addEventListener("beforeunload", (event) => {
  const texts = [...main.querySelectorAll("form[method=post]:not([data-instant]) textarea")];
  if (texts.some((text) => text.value.trim() && holdsWriting(text.form))) event.preventDefault();
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if ("instant" in event.target.dataset) search(event.target);
  else send(event.target, event.submitter);
});

function guardClick(event) {
  // A click by key has no count.
  if (!event.detail || !event.target.closest("button, a[data-swap], a[data-close]")) return;
  if (event.detail > 1) {
    event.preventDefault();
    return event.stopPropagation();
  }
  Object.assign(shield.style, { left: `${event.clientX}px`, top: `${event.clientY}px` });
  document.body.append(shield);
  keepShield();
}
document.addEventListener("click", guardClick, { capture: true });
// Pressing the shield must not take the focus away.
shield.addEventListener("mousedown", (event) => event.preventDefault());

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-swap], a[data-close]");
  if (!link || event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  if ("close" in link.dataset) return notice.replaceChildren();
  const rows = rowsAround(link);
  if ("cancel" in link.dataset) formsAround(link).forEach(release);
  await visit(link.href);
  const field = rows[0].querySelector("textarea");
  field?.focus();
  field?.setSelectionRange(field.value.length, field.value.length);
  refocus(rows);
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const searchField = document.getElementById("q");
  if (event.isComposing) return;
  if (event.repeat && (key === "Enter" || key === " ") && target.matches("a, button")) {
    event.preventDefault();
  } else if (key === "/" && searchField && !target.matches("input, textarea")) {
    searchField.focus();
    event.preventDefault();
  } else if (key === "Escape") {
    const editor = target.closest(".editing");
    const isUnsaved = editor && formsAround(editor).some(holdsWriting);
    if (isUnsaved && !confirm("Drop what you have typed?")) return;
    (editor ?? notice).querySelector("[data-cancel], [data-close]")?.click();
  } else if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.matches("textarea")) {
    target.form.requestSubmit();
  }
});

// The form stays unfolded: folding it as the focus leaves would move things under the pointer.
document.addEventListener("focusin", ({ target }) => {
  if (target.matches(".composer textarea")) document.documentElement.classList.add("composing");
});

document.documentElement.classList.add("scripted");
for (const current of main.querySelectorAll("nav [aria-current]")) {
  const { left, width } = current.getBoundingClientRect();
  current.parentElement.scrollLeft = left - (innerWidth - width) / 2;
}
if (main.dataset.here) {
  history.replaceState(null, "", main.dataset.here + location.hash);
  highlight();
  setTimeout(poll, POLL_MS);
}
