// Builds the page's parts. The author's text only ever becomes text nodes and attribute values.

/**
 * @typedef {{outline: Outline, values: string[], body: Item[], before: Map<number, Set<number>>,
 *   hooks: boolean, idle: boolean}} Scene
 */

/**
 * @param {string} tag a tag and its classes: `div.walk.idle`
 * @param {Record<string, string | number>} attributes @param {...(Node | string | false)} children
 * @returns {HTMLElement}
 */
function element(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const made = document.createElement(name);
  made.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, String(value));
  for (const child of children) if (child) made.append(child);
  return made;
}

/** @param {Outline} outline @param {number} owner @returns {string} the base is grey, and each target has a hue */
function ownerStyle(outline, owner) {
  const hue = [22, 212, 150, 285, 338, 50][(outline.owners.length - 1 - owner) % 6];
  return owner === 0 ? "--hue: 220; --tint: 14%" : `--hue: ${hue}; --tint: 85%`;
}

/** @param {number} level @returns {string} */
function levelStyle(level) {
  return `--level: ${[225, 275, 200, 95, 165, 320][level % 6]}`;
}

/** @param {Scene} scene @param {Step} step @returns {string} */
function writtenArgs({ values }, step) {
  const args = step.args.filter((arg) => arg.written);
  return args.map(({ name, value }) => (name === "raw" ? values[value] : `${name} = ${values[value]}`)).join(", ");
}

/** @param {Scene} scene @param {Step} step @returns {string} */
function blockTitle(scene, step) {
  const args = writtenArgs(scene, step);
  const rounds = step.rounds === undefined ? "" : ` ${scene.values[step.rounds]}`;
  return `${step.text ?? step.name}${rounds}${args && ` (${args})`}${step.label ? ` as ${step.label}` : ""}`;
}

/**
 * The splices around an item, outermost first. Those of a walk are the ones that hold all of its steps, so that a
 * hook which barriers cut into many walks is still one box.
 * @param {Scene} scene @param {Item} item @returns {number[]}
 */
function spliceChain(scene, item) {
  const { steps, splices } = scene.outline;
  const chain = [];
  for (let id = steps[item.step].splice; id !== null; id = splices[id].parent) chain.unshift(id);
  const inside = item.body.filter((inner) => isShown(scene, inner)).map((inner) => spliceChain(scene, inner));
  return inside.length ? inside.reduce((a, b) => a.filter((id) => b.includes(id))) : chain;
}

/** @param {Scene} scene @param {Item} item @returns {boolean} */
function isShown(scene, item) {
  const step = scene.outline.steps[item.step];
  if (step.kind !== "hook") return item.runs || (scene.idle && (step.kind === "pass" || item.body.some((inner) => isShown(scene, inner))));
  return scene.hooks && (scene.idle || step.when === null || scene.values[step.when] === "true");
}

/** @param {Scene} scene @param {Item[]} items @param {number[]} around the splices drawn already @returns {HTMLElement} */
function drawSteps(scene, items, around) {
  const { outline } = scene;
  const root = element("div.steps", {});
  /** @type {{id: number, steps: HTMLElement}[]} */
  const open = [];
  for (const item of items.filter((candidate) => isShown(scene, candidate))) {
    const chain = scene.hooks ? spliceChain(scene, item) : [];
    const own = chain.filter((id) => !around.includes(id));
    while (open.some(({ id }, depth) => own[depth] !== id)) open.pop();
    for (const id of own.slice(open.length)) {
      const { name, docs } = outline.splices[id];
      const steps = element("div.steps", {});
      const title = element("span.title", {}, element("span", { title: docs, "data-search": name }, name));
      (open.at(-1)?.steps ?? root).append(element("div.hook", {}, title, steps));
      open.push({ id, steps });
    }
    (open.at(-1)?.steps ?? root).append(drawItem(scene, item, [...around, ...own]));
  }
  return root;
}

/** Makes one box of a hook that holds nothing but another. @param {HTMLElement} picture */
function mergeHooks(picture) {
  for (const inner of picture.querySelectorAll(".hook > .steps > .hook:only-child")) {
    inner.parentElement?.previousElementSibling?.append(...inner.children[0].children);
    inner.replaceWith(...inner.children[1].children);
  }
}

/** @param {Scene} scene @param {Item} item @param {number[]} around @returns {HTMLElement} */
function drawItem(scene, item, around) {
  const step = scene.outline.steps[item.step];
  const state = item.runs ? "runs" : "idle";
  if (step.kind === "hook") return element("span.empty-hook", { title: `An empty hook. ${step.docs}`, "data-search": step.name }, step.name);
  if (step.kind !== "pass") {
    const title = element("span.title", {}, blockTitle(scene, step));
    const attributes = { style: levelStyle(step.inner), "data-name": step.name };
    return element(`div.walk.${state}`, attributes, title, drawSteps(scene, item.body, around));
  }
  const args = writtenArgs(scene, step);
  return element(
    `button.pass.${state}${step.tags.includes("required") ? ".required" : ""}`,
    {
      type: "button",
      style: ownerStyle(scene.outline, step.owner),
      "data-step": item.step,
      "data-name": step.name,
      "data-search": `${step.text} ${step.label ?? ""}`,
    },
    step.text ?? step.name,
    args && element("small", { title: args }, args),
  );
}

/** One column for each pass that runs: its walks above it, and the properties below. @param {Scene} scene @returns {HTMLElement[]} */
function drawOverview(scene) {
  const { outline, before } = scene;
  const order = [...before.keys()];
  /** @param {number} from @param {number} to */
  const span = (from, to) => `left: ${(100 * from) / order.length}%; width: ${(100 * (to - from)) / order.length}%`;
  /** @param {HTMLElement | string} label @param {string} kind @param {HTMLElement[]} bars */
  const lane = (label, kind, bars) => {
    const track = element("div.track", {});
    bars.forEach((bar) => track.append(bar));
    return element(`div.lane.${kind}`, {}, element("div.label", {}, label), track);
  };
  /** @type {HTMLElement[][]} */
  const depths = [];
  let column = 0;
  /** @param {Item[]} items @param {number} depth */
  const visit = (items, depth) => {
    for (const item of items.filter(({ runs }) => runs)) {
      const [step, from] = [outline.steps[item.step], column];
      if (step.kind === "pass") {
        column++;
        continue;
      }
      visit(item.body, depth + 1);
      const title = blockTitle(scene, step);
      const fits = (column - from) / order.length > title.length / 130;
      (depths[depth] ??= []).push(element("span", { title, style: `${span(from, column)}; ${levelStyle(step.inner)}` }, fits && title));
    }
  };
  visit(scene.body, 0);
  const ticks = order.map((id, index) => {
    const { name, owner } = outline.steps[id];
    const style = `${span(index, index + 1)}; ${ownerStyle(outline, owner)}`;
    return element("span.tick", { title: name, "data-step": id, "data-search": name, style });
  });
  const properties = outline.properties.flatMap((name, property) => {
    const holds = order.map((id) => !!before.get(id)?.has(property));
    const starts = [...holds.keys()].filter((index) => holds[index] && !holds[index - 1]);
    const bars = starts.map((from) => element("span", { style: span(from, [...holds, false].indexOf(false, from)) }));
    const label = element("button", { type: "button", "data-property": property, title: `Show where ${name} holds` }, name);
    return bars.length ? [lane(label, "property", bars)] : [];
  });
  return [...depths.map((bars, depth) => lane(depth ? "" : "walks", "walks", bars)), lane("passes", "passes", ticks), ...properties];
}

/** @param {string} docs @returns {string} a doc comment with each paragraph and list item on one line */
function unwrapped(docs) {
  return docs.replace(/(?<!\n)\n(?![\n*-])/g, " ");
}

/** @param {string} text with code in backticks @returns {(HTMLElement | string)[]} */
function withCode(text) {
  return text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));
}

/** @param {Scene} scene @param {number} id @returns {HTMLElement[]} */
function drawDetails({ outline, values, before }, id) {
  const step = outline.steps[id];
  /** @param {string} title @param {(HTMLElement | string)[]} parts */
  const section = (title, parts) => (parts.length ? [element("h3", {}, title), element("div.parts", {}, ...parts)] : []);
  /** @param {Iterable<number>} ids */
  const properties = (ids) => [...ids].sort((a, b) => a - b).map((property) => element("span.tag", {}, outline.properties[property]));
  const tags = [outline.levels[step.inner], ...step.tags, ...(step.label ? [`as ${step.label}`] : [])];
  const history = step.history.map(({ text, place }) => element("li", {}, ...withCode(text), element("small", {}, place)));
  return [
    element("h2", {}, element("code", {}, step.text ?? step.name), element("button", { id: "close", type: "button", "aria-label": "Close" }, "×")),
    element(
      "div.parts",
      {},
      element("span.owner", { style: ownerStyle(outline, step.owner) }, outline.owners[step.owner]),
      ...tags.map((tag) => element("span.tag", {}, tag)),
    ),
    element("p.docs", {}, unwrapped(step.docs)),
    ...section(before.has(id) ? "Runs" : "Does not run", [element("code", {}, step.condition)]),
    ...section("Arguments", step.args.map(({ name, value }) => element("code", {}, `${name} = ${values[value]}`))),
    ...section("How it got here", [element("ol", {}, ...history)]),
    ...section("Requires", properties(effective(step.requires, values))),
    ...section("Must not hold", properties(effective(step.forbids, values))),
    ...section("Provides", properties(effective(step.provides, values))),
    ...section("Destroys", properties(effective(step.destroys, values))),
    ...section("Holds when it starts", properties(before.get(id) ?? [])),
  ];
}

/** @param {Option} option @returns {HTMLElement} */
function drawOption({ name, docs, type, choices, fixedAt }) {
  const attributes = { name, ...(fixedAt ? { disabled: "" } : {}) };
  const control = choices.length
    ? element("select", attributes, ...choices.map((choice) => element("option", { value: choice }, choice)))
    : element("input", { ...attributes, type: type === "bool" ? "checkbox" : "text" });
  const title = [name, docs, fixedAt && `Fixed at ${fixedAt}`].filter(Boolean).join("\n");
  return element("label.option", { title }, element("span", {}, name), control);
}
