// The page's state, and what the controls do to it. Settings live in the address, so that links and Back keep them.

/** @param {string} id @returns {any} */
const byId = (id) => document.getElementById(id);
/** @param {string} selector @returns {HTMLElement[]} */
const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);

/** With more passes than this, phases start folded. Those of these sizes do, which leaves their order in sight. */
const [MANY_PASSES, FOLDED_SIZES] = [200, [6, 45]];

/** @type {Outline} */
const outline = JSON.parse(byId("data").textContent);
/** @type {{step: ?number, property: ?number, owner: ?number}} What the reader has picked. */
const picked = { step: null, property: null, owner: null };
/** @type {Map<string, boolean>} The phases that the reader has folded or unfolded. */
const folds = new Map();
/** @type {Map<string, string>} */
let settings;
/** @type {string | undefined} */
let shownAddress;
/** @type {Scene} */
let scene;
/** Which match of the search the reader is at, or -1 before the first Enter. */
let current = -1;

function followAddress() {
  if (shownAddress === location.hash) return;
  shownAddress = location.hash;
  const address = readAddress(outline, location.hash.slice(1));
  settings = address.settings;
  byId("notice").hidden = !address.ignored.length;
  byId("notice").replaceChildren("Part of the address is ignored. ", ...withCode(address.ignored.join(" ")));
  render();
}

/** @param {(settings: Map<string, string>) => unknown} change */
function changeSettings(change) {
  change(settings);
  location.hash = writeAddress(settings);
  // The event comes later, or never if the address is the same.
  shownAddress = undefined;
  followAddress();
}

function render() {
  const values = evaluate(outline, settings);
  const nested = nest(outline, values);
  const rejected = nested.rejections.length > 0;
  const body = rejected ? [] : nested.body;
  const query = byId("search").value.trim().toLowerCase();
  const { before, after } = flow(outline, values, body);
  const sought = soughtSteps(outline, before, query).add(picked.step ?? -1);
  const seeksHook = !!query && [...outline.splices, ...outline.steps.filter(({ kind }) => kind === "hook")].some((it) => it?.name.toLowerCase().includes(query));
  scene = { outline, values, body, before, after, sought, hooks: byId("show-hooks").checked || seeksHook, idle: byId("show-idle").checked };

  byId("error").hidden = !rejected;
  byId("error").replaceChildren(...(rejected ? withCode(`These settings are rejected: ${nested.rejections[0]}`) : []));
  const title = element("span.title", {}, outline.levels[outline.root]);
  const root = element("div.walk", { style: levelStyle(outline.root) }, title, drawSteps(scene, body, []));
  mergeHooks(root);
  byId("picture").replaceChildren(...(rejected ? [] : [root]));
  for (const hook of all("#picture .hook")) {
    const size = hook.querySelectorAll(".pass.runs").length;
    hook.children[0].setAttribute("data-size", `${size} ${size === 1 ? "pass" : "passes"}`);
    const startsFolded = before.size > MANY_PASSES && size >= FOLDED_SIZES[0] && size <= FOLDED_SIZES[1];
    fold(hook, folds.get(hook.dataset.splice ?? "") ?? startsFolded);
  }
  for (const node of all("[data-search]")) node.classList.toggle("match", !!query && !!node.dataset.search?.toLowerCase().includes(query));
  byId("summary").textContent = `${before.size} of ${outline.instances.length} passes run`;
  const owners = outline.owners.map((name, owner) => {
    const count = [...before.keys()].filter((id) => outline.steps[id].owner === owner).length;
    const attributes = { type: "button", style: ownerStyle(outline, owner), "data-owner": owner, title: `Show the passes from ${name}` };
    return element("button.owner", attributes, name, element("small", {}, String(count)));
  });
  byId("owners").replaceChildren(...owners);
  byId("command").textContent = printCommand(outline, settings);
  outline.options.forEach(({ name, default: otherwise }, index) => {
    showOption(byId("options").children[index], settings.get(name) ?? values[otherwise], settings.has(name));
  });
  highlight();
}

/** @param {Element} hook @param {boolean} isFolded */
function fold(hook, isFolded) {
  hook.classList.toggle("folded", isFolded);
  hook.children[0].setAttribute("aria-expanded", String(!isFolded));
}

/** Folds or unfolds phases until the reader says otherwise. @param {HTMLElement[]} hooks @param {boolean} isFolded */
function keepFolded(hooks, isFolded) {
  for (const hook of hooks) {
    folds.set(hook.dataset.splice ?? "", isFolded);
    fold(hook, isFolded);
  }
}

/** Dims what the picked property or target leaves out, and shows the picked pass and the current match. */
function highlight() {
  const order = [...scene.before.keys()];
  const stretches = picked.property === null ? [] : stretchesOf(scene, picked.property);
  const holding = new Set(stretches.flatMap(([from, to]) => order.slice(Math.max(from - 1, 0), to)));
  const matches = all("#picture .match");
  const found = new Set(matches.map((node) => node.dataset.step));
  byId("overview").replaceChildren(...(order.length ? drawOverview(scene, picked.property) : []));
  for (const node of all("main [data-step]")) {
    const id = Number(node.dataset.step);
    const otherOwner = picked.owner !== null && outline.steps[id].owner !== picked.owner;
    node.classList.toggle("dim", (stretches.length > 0 && !holding.has(id)) || otherOwner);
    node.classList.toggle("picked", id === picked.step);
    node.classList.toggle("match", found.has(node.dataset.step));
  }
  for (const key of /** @type {const} */ (["property", "owner"])) {
    for (const button of all(`[data-${key}]`)) button.setAttribute("aria-pressed", String(button.dataset[key] === String(picked[key])));
  }
  current = Math.min(current, matches.length - 1);
  matches.forEach((node, index) => node.classList.toggle("current", index === current));
  byId("matches").value = !byId("search").value.trim() ? "" : current < 0 ? `${matches.length} found` : `${current + 1} of ${matches.length}`;
  const details = picked.step !== null ? drawPass(scene, picked.step) : picked.property !== null ? drawProperty(scene, picked.property) : [];
  byId("details").hidden = !details.length;
  byId("details").replaceChildren(...details);
}

/** @param {Element | undefined} node @param {ScrollLogicalPosition} block */
function reveal(node, block) {
  keepFolded(all("#picture .folded").filter((hook) => !!node && hook.children[1].contains(node)), false);
  // In a narrow window these lie over the picture.
  document.documentElement.style.scrollPaddingTop = `${document.querySelector("header")?.offsetHeight}px`;
  document.documentElement.style.scrollPaddingBottom = `${byId("details").offsetHeight}px`;
  node?.scrollIntoView({ block });
}

/** @param {number} direction 1 for the next match, -1 for the one before */
function stepToMatch(direction) {
  const matches = all("#picture .match");
  if (!matches.length) return;
  current = (Math.max(current + direction, -1) + matches.length) % matches.length;
  const { step } = matches[current].dataset;
  picked.step = step === undefined ? null : Number(step);
  highlight();
  reveal(matches[current], "center");
}

/** @param {MouseEvent} event */
function onClick(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const key = /** @type {const} */ (["step", "property", "owner"]).find((name) => target.closest(`[data-${name}]`));
  const hook = target.closest(".hook > .title")?.parentElement;
  if (key) {
    const id = Number(target.closest(`[data-${key}]`)?.getAttribute(`data-${key}`));
    picked[key] = picked[key] === id && !target.closest("#details") ? null : id;
    if (key === "property") picked.step = null;
    // A pass that does not run is drawn only while it is picked.
    key !== "step" || all(`#picture [data-step="${id}"]`).length ? highlight() : render();
    if (key === "step") reveal(all("#picture .picked")[0], "nearest");
  } else if (target.id === "close") {
    picked[picked.step === null ? "property" : "step"] = null;
    highlight();
  } else if (target.dataset.unset) {
    changeSettings((settings) => settings.delete(target.dataset.unset ?? ""));
  } else if (hook) {
    keepFolded([hook], !hook.classList.contains("folded"));
  }
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.key === "Escape") {
    Object.assign(picked, { step: null, property: null, owner: null });
    highlight();
  } else if (event.key === "/" && !target.matches("input, textarea")) {
    event.preventDefault();
    byId("search").select();
  } else if (event.key === "Enter" && target === byId("search")) {
    stepToMatch(event.shiftKey ? -1 : 1);
  } else if (event.key === "Enter" && target.matches("textarea")) {
    event.preventDefault();
    target.blur();
  }
}

/** @param {{target: HTMLInputElement}} event */
function onOptionChange({ target }) {
  const option = /** @type {Option} */ (outline.options.find(({ name }) => name === target.name));
  const value = parseValue(option, target.type === "checkbox" ? String(target.checked) : target.value);
  if (value === null) {
    target.setCustomValidity("Enter a 64-bit integer.");
    target.reportValidity();
    return;
  }
  // A default that follows other options may move, so there the same value still is a setting.
  const isDefault = outline.exprs[option.default][0] === "const" && scene.values[option.default] === value;
  changeSettings((settings) => (isDefault ? settings.delete(option.name) : settings.set(option.name, value)));
}

document.title = `${outline.name} · pipeline`;
byId("name").textContent = outline.name;
byId("docs").append(...withCode(unwrapped(outline.docs)));
byId("options").append(...outline.options.map(drawOption));
byId("option-filter").hidden = outline.options.length < 12;

byId("options").addEventListener("change", onOptionChange);
byId("reset").addEventListener("click", () => changeSettings((settings) => settings.clear()));
byId("option-filter").addEventListener("input", () => {
  const query = byId("option-filter").value.trim().toLowerCase();
  for (const row of byId("options").children) row.hidden = !row.title.toLowerCase().includes(query);
});
byId("search").addEventListener("input", () => {
  current = -1;
  render();
  all("#picture .match").find((node) => node.offsetParent)?.scrollIntoView({ block: "center" });
});
byId("fold").addEventListener("click", () => keepFolded(all("#picture .hook:has(.pass)"), true));
byId("unfold").addEventListener("click", () => keepFolded(all("#picture .hook"), false));
byId("show-hooks").addEventListener("change", render);
byId("show-idle").addEventListener("change", render);
document.addEventListener("click", onClick);
document.addEventListener("keydown", onKey);
addEventListener("hashchange", followAddress);
followAddress();
