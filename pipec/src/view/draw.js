// Draws the picture and the strip above it. The author's text only ever becomes text nodes and attribute values.

/**
 * @typedef {{outline: Outline, values: string[], body: Item[], before: Map<number, Set<number>>,
 *   after: Set<number>, sought: Set<number>, hooks: boolean, idle: boolean}} Scene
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

/** @param {Outline} outline @param {number} step @returns {number[]} outermost first */
function splicesAround({ steps, splices }, step) {
  const chain = [];
  for (let id = steps[step].splice; id !== null; id = splices[id].parent) chain.unshift(id);
  return chain;
}

/**
 * The splices around an item, outermost first. Those of a walk are the ones that hold all of its steps, so that a
 * hook which barriers cut into many walks is still one box.
 * @param {Scene} scene @param {Item} item @returns {number[]}
 */
function spliceChain(scene, item) {
  const inside = item.body.filter((inner) => isShown(scene, inner)).map((inner) => spliceChain(scene, inner));
  return inside.length ? inside.reduce((a, b) => a.filter((id) => b.includes(id))) : splicesAround(scene.outline, item.step);
}

/** @param {Scene} scene @param {Item} item @returns {boolean} */
function isShown(scene, item) {
  const step = scene.outline.steps[item.step];
  /** @param {Item} it @returns {boolean} */
  const isSought = (it) => scene.sought.has(it.step) || it.body.some(isSought);
  const isWanted = () => scene.idle || isSought(item);
  if (step.kind === "hook") return scene.hooks && (step.when === null || scene.values[step.when] === "true" || isWanted());
  return item.runs || (isWanted() && (step.kind === "pass" || item.body.some((inner) => isShown(scene, inner))));
}

/**
 * The steps that a search needs drawn even if they do not run: those that match, and those of a matching hook in which
 * nothing runs.
 * @param {Outline} outline @param {Map<number, unknown>} running @param {string} query @returns {Set<number>}
 */
function soughtSteps(outline, running, query) {
  const alive = new Set([...running.keys()].flatMap((id) => splicesAround(outline, id)));
  /** @param {?string} [text] */
  const matches = (text) => !!text?.toLowerCase().includes(query);
  /** @param {Step} step @param {number} id */
  const isSought = (step, id) =>
    matches(step.text ?? step.name) || matches(step.label) || splicesAround(outline, id).some((it) => !alive.has(it) && matches(outline.splices[it].name));
  return new Set(query ? outline.steps.flatMap((step, id) => (isSought(step, id) ? [id] : [])) : []);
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
      const title = element("button.title", { type: "button" }, element("span", { title: docs.replaceAll("`", ""), "data-search": name }, name));
      (open.at(-1)?.steps ?? root).append(element("div.hook", { "data-splice": id }, title, steps));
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
  if (step.kind === "hook") return element("span.empty-hook", { title: `An empty hook. ${step.docs.replaceAll("`", "")}`, "data-search": step.name }, step.name);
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

/**
 * Where a property surely holds, as ranges of the passes that run. It holds when each pass of a range starts. A range that
 * goes past the last pass reaches the end.
 * @param {Scene} scene @param {number} property @returns {[number, number][]}
 */
function stretchesOf({ before, after }, property) {
  const holds = [...[...before.values(), after].map((holding) => holding.has(property)), false];
  return [...holds.keys()].filter((index) => holds[index] && !holds[index - 1]).map((from) => [from, holds.indexOf(false, from)]);
}

/**
 * One column for each pass that runs: its walks above it, and the properties below.
 * @param {Scene} scene @param {?number} kept a property that has a lane even if it holds nowhere @returns {HTMLElement[]}
 */
function drawOverview(scene, kept) {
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
    return element("span.tick", { title: name, "data-step": id, style });
  });
  const properties = outline.properties.flatMap(({ name }, property) => {
    const bars = stretchesOf(scene, property).map(([from, to]) => element("span", { style: span(from, Math.min(to, order.length)) }));
    const label = element("button", { type: "button", "data-property": property, title: `Show where ${name} holds` }, name);
    return bars.length || property === kept ? [lane(label, "property", bars)] : [];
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
