// The page's state, and what the controls do to it. Settings live in the address, so that a link keeps them.

/** @param {string} id @returns {any} */
const byId = (id) => document.getElementById(id);

/** @type {Outline} */
const outline = JSON.parse(byId("data").textContent);
/** @type {Map<string, string>} */
const settings = new Map(outline.settings);
/** @type {{step: ?number, property: ?number, owner: ?number}} What the reader has picked. */
const picked = { step: null, property: null, owner: null };
/** @type {Scene} */
let scene;

/** @param {Option} option @param {string} text @returns {?string} the value, if the option can take it */
function parseValue({ type, choices, fixedAt }, text) {
  if (fixedAt) return null;
  if (type === "string") return text;
  if (type !== "int") return (type === "bool" ? ["true", "false"] : choices).includes(text) ? text : null;
  return /^\s*-?\d+\s*$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text) ? String(BigInt(text)) : null;
}

/** @param {string} name @param {string} text @returns {boolean} whether the setting is valid */
function set(name, text) {
  const option = outline.options.find((candidate) => candidate.name === name);
  const value = option ? parseValue(option, text) : null;
  if (value !== null) settings.set(name, value);
  return value !== null;
}

/** @param {string} word @returns {string} */
function shellQuote(word) {
  return /^[\w./=+:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

function render() {
  const values = evaluate(outline, settings);
  const nested = nest(outline, values);
  const rejected = nested.rejections.length > 0;
  const body = rejected ? [] : nested.body;
  const before = flow(outline, values, body);
  scene = { outline, values, body, before, hooks: byId("show-hooks").checked, idle: byId("show-idle").checked };

  byId("error").hidden = !rejected;
  byId("error").textContent = rejected ? `These settings are rejected: ${nested.rejections[0]}` : "";
  const title = element("span.title", {}, outline.levels[outline.root]);
  const root = element("div.walk", { style: levelStyle(outline.root) }, title, drawSteps(scene, body, []));
  mergeHooks(root);
  byId("picture").replaceChildren(...(rejected ? [] : [root]));
  byId("overview").replaceChildren(...(before.size ? drawOverview(scene) : []));
  byId("summary").textContent = `${before.size} of ${outline.steps.filter(({ kind }) => kind === "pass").length} passes run`;
  const owners = outline.owners.map((name, owner) => {
    const count = [...before.keys()].filter((id) => outline.steps[id].owner === owner).length;
    const attributes = { type: "button", style: ownerStyle(outline, owner), "data-owner": owner, title: `Show the passes from ${name}` };
    return element("button.owner", attributes, name, element("small", {}, String(count)));
  });
  byId("owners").replaceChildren(...owners);
  const flags = [...settings].flatMap(([name, value]) => ["--set", `${name}=${value}`]);
  const extensions = outline.with.flatMap((extension) => ["--with", extension]);
  byId("command").textContent = ["pipec", "print", outline.file, outline.name, ...extensions, ...flags].map(shellQuote).join(" ");
  outline.options.forEach((option, index) => {
    const row = byId("options").children[index];
    const value = settings.get(option.name) ?? values[option.default];
    Object.assign(row.lastChild, option.type === "bool" ? { checked: value === "true" } : { value });
    row.lastChild.setCustomValidity("");
    row.classList.toggle("set", settings.has(option.name));
  });
  highlight();
}

/** Dims what the search, the picked property or the picked target leaves out, and shows the picked pass. */
function highlight() {
  const query = byId("search").value.trim().toLowerCase();
  for (const node of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-search]"))) {
    const id = node.dataset.step === undefined ? null : Number(node.dataset.step);
    const found = !!query && (node.dataset.search ?? "").toLowerCase().includes(query);
    const lacksProperty = id !== null && picked.property !== null && !scene.before.get(id)?.has(picked.property);
    const otherOwner = id !== null && picked.owner !== null && outline.steps[id].owner !== picked.owner;
    node.classList.toggle("match", found);
    node.classList.toggle("dim", (!!query && !found) || lacksProperty || otherOwner);
    node.classList.toggle("picked", id !== null && id === picked.step);
  }
  for (const key of /** @type {const} */ (["property", "owner"])) {
    for (const button of document.querySelectorAll(`[data-${key}]`)) {
      button.setAttribute("aria-pressed", String(button.getAttribute(`data-${key}`) === String(picked[key])));
    }
  }
  byId("matches").value = query ? `${document.querySelectorAll("#picture .match").length} found` : "";
  byId("details").hidden = picked.step === null;
  byId("details").replaceChildren(...(picked.step === null ? [] : drawDetails(scene, picked.step)));
}

function settingsChanged() {
  history.replaceState(null, "", `#${new URLSearchParams([...settings])}`);
  render();
}

/** @param {MouseEvent} event */
function onClick(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const key = /** @type {const} */ (["step", "property", "owner"]).find((name) => target.closest(`[data-${name}]`));
  if (key) {
    const id = Number(target.closest(`[data-${key}]`)?.getAttribute(`data-${key}`));
    picked[key] = picked[key] === id ? null : id;
  } else if (target.id === "close") {
    picked.step = null;
  } else {
    return;
  }
  highlight();
  if (key === "step") document.querySelector("#picture .picked")?.scrollIntoView({ block: "nearest" });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.key === "Escape") {
    Object.assign(picked, { step: null, property: null, owner: null });
    highlight();
  } else if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    byId("search").focus();
  } else if (event.key === "Enter" && event.target === byId("search")) {
    const passes = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("#picture .pass.match")]);
    const next = passes[(passes.findIndex((pass) => pass.classList.contains("picked")) + 1) % passes.length];
    if (next && !next.classList.contains("picked")) next.click();
  }
}

document.title = `${outline.name} · pipeline`;
byId("name").textContent = outline.name;
byId("docs").textContent = unwrapped(outline.docs);
byId("options").append(...outline.options.map(drawOption));
byId("option-filter").hidden = outline.options.length < 12;
new URLSearchParams(location.hash.slice(1)).forEach((value, name) => set(name, value));

byId("options").addEventListener("change", (/** @type {{target: HTMLInputElement}} */ { target }) => {
  if (set(target.name, target.type === "checkbox" ? String(target.checked) : target.value)) return settingsChanged();
  target.setCustomValidity("Enter a 64-bit integer.");
  target.reportValidity();
});
byId("reset").addEventListener("click", () => {
  settings.clear();
  settingsChanged();
});
byId("option-filter").addEventListener("input", () => {
  const query = byId("option-filter").value.trim().toLowerCase();
  for (const row of byId("options").children) row.hidden = !row.title.toLowerCase().includes(query);
});
byId("search").addEventListener("input", () => {
  highlight();
  document.querySelector("#picture .match")?.scrollIntoView({ block: "nearest" });
});
byId("show-hooks").addEventListener("change", render);
byId("show-idle").addEventListener("change", render);
document.addEventListener("click", onClick);
document.addEventListener("keydown", onKey);
render();
