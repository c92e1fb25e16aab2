// Every page works without this. It fetches the pages that links and forms lead to, and patches
// the differences in, so that the scroll position, the focus and what is being typed all stay.

const POLL_MS = 1000;
const TYPING_MS = 120;

const main = document.getElementById("main");
const notice = document.getElementById("notice");
const offline = document.getElementById("offline");

// Counts what the person has asked for. An answer that a later request has overtaken is dropped.
let asked = 0;
let sending = 0;
let typing;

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
  // What the person has folded or unfolded stays so.
  const isTheirs = (name) => name === "open" && old.localName === "details";
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && !isTheirs(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !isTheirs(name)) old.setAttribute(name, value);
  }
}

function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (isInUse(old) || (old.matches(".editing") && holdsFormInUse(old))) return;
  patchAttributes(old, fresh);
  // A form has a field called `id`, which hides the property.
  const idOf = (node) => node.getAttribute?.("id") ?? "";
  const kindOf = (node) => idOf(node) || node.nodeName + (node.getAttribute?.("name") ?? "");
  const unmatched = Map.groupBy(old.childNodes, kindOf);
  const pairs = [...fresh.childNodes].map((node) => [unmatched.get(kindOf(node))?.shift(), node]);
  const kept = new Set();
  for (const node of [...unmatched.values()].flat()) {
    if (holdsFormInUse(node)) kept.add(node);
    else node.remove();
  }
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
  // A page that says why it cannot be shown is looked at again, in case that is mended.
  main.dataset.here ??= here;
  history.replaceState(null, "", main.dataset.here);
  highlight();
}

function announce(text) {
  const box = Object.assign(document.createElement("div"), { className: "notice failure" });
  box.append(Object.assign(document.createElement("p"), { textContent: text }));
  notice.replaceChildren(box);
}

// Lets the next patch have the forms around an element.
function release(element) {
  const forms = element.closest(".editing")?.querySelectorAll("form") ?? [element.closest("form")];
  for (const form of forms) {
    form?.reset();
    form?.setAttribute("data-released", "");
  }
}

// Puts the focus where the person was, or else on what they have just changed.
function refocus(row) {
  const shown = main.querySelector(".shown");
  shown?.scrollIntoView({ block: "nearest" });
  if (document.activeElement !== document.body) return;
  const near = shown ?? (row?.isConnected ? row : notice);
  (near.querySelector("a, button") ?? main).focus({ preventScroll: true });
}

async function visit(address) {
  const number = ++asked;
  const { page } = await load(address);
  if (page && number === asked) show(page);
}

function search(form) {
  visit(`${form.getAttribute("action")}?${new URLSearchParams(new FormData(form))}`);
}

async function send(form, button) {
  if (form.ariaBusy) return;
  const body = new URLSearchParams(new FormData(form, button));
  const row = form.closest("li");
  asked++;
  sending++;
  form.ariaBusy = "true";
  const { response, page, text } = await load(form.getAttribute("action"), { method: "POST", body });
  form.ariaBusy = null;
  sending--;
  asked++;
  if (!page) return announce(text);
  if (!page.getElementById("main").dataset.here) {
    return announce(page.querySelector("main p").textContent);
  }
  const typed = fieldsOf(form).map(({ name, value, checked }) => ({ name, value, checked }));
  const returned = page.querySelector("[data-returned]")?.getAttribute("id");
  // If the form is refused and has no place on the new page, this copy of it is all there is.
  if (response.redirected || returned) release(form);
  if (returned) document.getElementById(returned)?.setAttribute("data-released", "");
  show(page);
  notice.replaceChildren(...page.getElementById("notice").childNodes);
  if (!returned) return refocus(row);
  // The server never sends a suspected secret back, so the words are put back from here.
  const fields = fieldsOf(document.getElementById(returned));
  for (const { name, ...state } of typed) {
    Object.assign(fields.find((field) => field.name === name) ?? {}, state);
  }
  (fields.find((field) => field.ariaInvalid) ?? fields.find((field) => !field.value))?.focus();
}

async function poll() {
  const [started, number] = [performance.now(), asked];
  if (!document.hidden && !sending) {
    const headers = main.dataset.tag ? { "If-None-Match": main.dataset.tag } : {};
    const { page } = await load(main.dataset.here, { headers });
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

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if ("instant" in event.target.dataset) search(event.target);
  else send(event.target, event.submitter);
});

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-swap], a[data-close]");
  if (!link || event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  if ("close" in link.dataset) return notice.replaceChildren();
  const row = link.closest("li");
  if ("cancel" in link.dataset) release(link);
  await visit(link.href);
  const field = row.querySelector("textarea");
  field?.focus();
  field?.setSelectionRange(field.value.length, field.value.length);
  refocus(row);
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "/" && !target.matches("input, textarea")) {
    document.getElementById("q")?.focus();
    event.preventDefault();
  } else if (key === "Escape") {
    (target.closest(".editing") ?? notice).querySelector("[data-cancel], [data-close]")?.click();
  } else if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.matches("textarea")) {
    target.form.requestSubmit();
  }
});

document.documentElement.classList.add("scripted");
if (main.dataset.here) {
  history.replaceState(null, "", main.dataset.here + location.hash);
  highlight();
  setTimeout(poll, POLL_MS);
}
