// The panel that tells of the picked pass or property.

/** @param {string} title @param {(HTMLElement | string)[]} parts @returns {HTMLElement[]} */
function section(title, parts) {
  return parts.length ? [element("h3", {}, title), element("div.parts", {}, ...parts)] : [];
}

/** @param {string} name @returns {HTMLElement} */
function heading(name) {
  return element("h2", {}, element("code", {}, name), element("button", { id: "close", type: "button", "aria-label": "Close" }, "×"));
}

/** @param {Scene} scene @param {number} id @returns {HTMLElement} a button that picks the pass */
function link({ outline }, id) {
  return element("button.link", { type: "button", "data-step": id }, outline.steps[id].title);
}

/** @param {Scene} scene @param {number} id a pass that runs @returns {string} its place, as `pipec explain` words it */
function placeOf({ outline, values, body, before }, id) {
  /** @param {Item[]} items @returns {?Step[]} */
  const around = (items) => {
    for (const item of items) {
      const inside = item.step === id ? [] : around(item.body);
      if (inside) return [outline.steps[item.step], ...inside];
    }
    return null;
  };
  const blocks = (around(body) ?? []).slice(0, -1).filter(({ path }) => path);
  const path = blocks.map(({ path, rounds }) => (rounds !== undefined && outline.exprs[rounds][0] !== "const" ? `${path} (= ${values[rounds]})` : path));
  const order = [...before.keys()];
  /** @param {string} word @param {number} step */
  const neighbour = (word, step) => (step === undefined ? "" : `, ${word} \`${outline.steps[step].text}\``);
  const index = order.indexOf(id);
  return [outline.levels[outline.root], ...path].join(" > ") + neighbour("after", order[index - 1]) + neighbour("before", order[index + 1]);
}

/** @param {Scene} scene @param {number} id @returns {HTMLElement[]} */
function drawPass(scene, id) {
  const { outline, values, before } = scene;
  const [step, order] = [outline.steps[id], [...before.keys()]];
  /** @param {Iterable<number>} ids */
  const properties = (ids) =>
    [...ids].sort((a, b) => a - b).map((property) => element("button.tag", { type: "button", "data-property": property }, outline.properties[property].name));
  /** @param {number} other */
  const verdict = (other) => (before.has(other) ? `runs, as pass ${order.indexOf(other) + 1} of ${order.length}` : "does not run");
  const instances = outline.instances.filter((other) => outline.steps[other].text === step.text);
  const running = instances.filter((other) => before.has(other)).length;
  const some = `, but ${running} of the ${instances.length} instances ${running === 1 ? "does" : "do"}`;
  const others = before.has(id) || instances.length === 1 ? "" : running ? some : ", and neither does any other instance";
  const terms = step.terms.map((term) => {
    const holds = values[term] === "true";
    return element(`div.term.${holds ? "holds" : "fails"}`, {}, element("code", {}, outline.texts[term]), holds ? " is true" : " is false");
  });
  const tags = [outline.levels[step.inner], ...step.tags, ...(step.label ? [`as ${step.label}`] : [])];
  const history = step.history.map(({ text, place }) => element("li", {}, ...withCode(text), element("small", {}, place)));
  return [
    heading(step.text ?? step.name),
    element(
      "div.parts",
      {},
      element("span.owner", { style: ownerStyle(outline, step.owner) }, outline.owners[step.owner]),
      ...tags.map((tag) => element("span.tag", {}, tag)),
    ),
    element("p.docs", {}, ...withCode(unwrapped(step.docs))),
    element("p.verdict", {}, element("code", {}, step.title), ` ${verdict(id)}${others}.`),
    ...section("Where", before.has(id) ? [element("div.place", {}, ...withCode(placeOf(scene, id)))] : []),
    ...section("It runs only if these are true", terms),
    ...section("Instances", instances.length > 1 ? instances.map((other) => element("div.instance", {}, link(scene, other), ` ${verdict(other)}`)) : []),
    ...section("Arguments", step.args.map(({ name, value }) => element("code", {}, `${name} = ${values[value]}`))),
    ...section("How it got here", [element("ol", {}, ...history)]),
    ...section("Requires", properties(effective(step.requires, values))),
    ...section("Must not hold", properties(effective(step.forbids, values))),
    ...section("Provides", properties(effective(step.provides, values))),
    ...section("Destroys", properties(effective(step.destroys, values))),
    ...section("Holds when it starts", properties(before.get(id) ?? [])),
  ];
}

/** @param {Scene} scene @param {number} property @returns {HTMLElement[]} */
function drawProperty(scene, property) {
  const { outline, values, before } = scene;
  const order = [...before.keys()];
  /** @param {number} index @param {"provides" | "destroys"} effect */
  const edge = (index, effect) => {
    const does = effective(outline.steps[order[index]][effect], values).includes(property);
    // Otherwise a branch starts or ends there.
    return [link(scene, order[index]), does && `, which ${effect} it`];
  };
  const stretches = stretchesOf(scene, property).map(([from, to]) =>
    element(
      "div.stretch",
      {},
      "From ",
      ...(from === 0 ? ["the start"] : edge(from - 1, "provides")),
      ", to ",
      ...(to > order.length ? ["the end"] : edge(to - 1, "destroys")),
      ".",
    ),
  );
  /** @param {"requires" | "forbids"} effect */
  const users = (effect) => order.filter((id) => effective(outline.steps[id][effect], values).includes(property)).map((id) => link(scene, id));
  return [
    heading(outline.properties[property].name),
    element("p.docs", {}, ...withCode(unwrapped(outline.properties[property].docs))),
    ...section("Holds", stretches.length ? stretches : [element("div.stretch", {}, "Nowhere, under these settings.")]),
    ...section("Required by", users("requires")),
    ...section("Must not hold for", users("forbids")),
  ];
}
