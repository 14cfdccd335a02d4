// What runs under some settings. This follows `Outline::select`; a browser test keeps the two in step.

/**
 * Values are spelt as `--set` takes them, so that 64-bit integers stay exact.
 * @typedef {[string, ...any[]]} Expr
 * @typedef {{property: number, when: ?number}} Effect
 * @typedef {{text: string, place: string}} Reason
 * @typedef {{name: string, docs: string, type: string, aliases: string[], choices: string[], default: number, fixedAt: ?string}} Option
 * @typedef {{name: string, parent: ?number, docs: string}} Splice
 * @typedef {{kind: string, name: string, inner: number, when: ?number, body: number[], splice: ?number,
 *   above?: number, text?: string, args: {name: string, value: number, written: boolean}[], tags: string[],
 *   label?: ?string, docs: string, owner: number, history: Reason[], title: string, terms: number[], path?: ?string,
 *   rounds?: number, place?: string, required?: boolean, skips?: boolean,
 *   requires?: Effect[], forbids?: Effect[], provides?: Effect[], destroys?: Effect[]}} Step
 * @typedef {{name: string, words: string[], docs: string, root: number, levels: string[],
 *   properties: {name: string, docs: string}[], texts: Record<number, string>, instances: number[],
 *   requires: number[], options: Option[], settings: [string, string][], exprs: Expr[], splices: Splice[],
 *   owners: string[], steps: Step[], body: number[]}} Outline
 * @typedef {{step: number, body: Item[], runs: boolean}} Item
 * @typedef {{step: number, level: number, body: Item[], above: ?number, holders: number, ended: boolean}} Open
 */

/** @type {Record<string, [number, number]>} The speed and the size of each value of `opt`. */
const OPT = { O0: [0, 0], O1: [1, 0], O2: [2, 0], O3: [3, 0], Os: [2, 1], Oz: [2, 2] };

/** @param {string} type @param {string} a @param {string} operator @param {string} b @returns {boolean} */
function compare(type, a, operator, b) {
  /** @param {string} value */
  const key = (value) => (type === "int" ? BigInt(value) : type === "opt" ? OPT[value][0] : value);
  const [x, y] = [key(a), key(b)];
  return !!{ "==": x === y, "!=": x !== y, "<": x < y, "<=": x <= y, ">": x > y, ">=": x >= y }[operator];
}

/** @param {Outline} outline @param {Map<string, string>} settings @returns {string[]} each expression's value */
function evaluate(outline, settings) {
  /** @type {string[]} */
  const values = [];
  /** @param {number} id */
  const holds = (id) => values[id] === "true";
  /** @type {Record<string, (...operands: any[]) => string | number | boolean>} */
  const rules = {
    const: (value) => value,
    option: (name, otherwise) => settings.get(name) ?? values[otherwise],
    let: (a) => values[a],
    size: (a) => OPT[values[a]][1],
    not: (a) => !holds(a),
    and: (a, b) => holds(a) && holds(b),
    or: (a, b) => holds(a) || holds(b),
    compare: (type, a, operator, b) => compare(type, values[a], operator, b),
    if: (condition, a, b) => values[holds(condition) ? a : b],
  };
  for (const [kind, ...operands] of outline.exprs) values.push(String(rules[kind](...operands)));
  return values;
}

/**
 * The walks, as `barrier` and `enter` split and add them. Steps that do not run are kept, and split nothing.
 * @param {Outline} outline @param {string[]} values @returns {{body: Item[], rejections: string[]}}
 */
function nest(outline, values) {
  /** @type {Item[]} */
  const root = [];
  /** @type {Open[]} */
  const open = [];
  /** @type {string[]} */
  const rejections = [];
  const body = () => open.at(-1)?.body ?? root;
  /** @param {number} step @param {?number} above */
  const push = (step, above) =>
    open.push({ step, level: outline.steps[step].inner, body: [], above, holders: 0, ended: false });
  const close = () => {
    const last = /** @type {Open} */ (open.pop());
    const runs = !!outline.steps[last.step].required || last.body.some((item) => item.runs);
    if (runs || last.body.length) body().push({ step: last.step, body: last.body, runs });
    return { ...last, body: [] };
  };
  /** @param {number} depth @returns {Open[]} */
  const closeTo = (depth) => Array.from({ length: open.length - depth }, close);
  /** @param {number} level */
  const depthOf = (level) => open.findLastIndex((block) => block.level === level) + 1 || (level === outline.root ? 0 : null);
  /** @param {number} id @returns {Item[]} */
  const idle = (id) => {
    const inside = outline.steps[id].body.flatMap(idle);
    return inside.length || ["pass", "hook"].includes(outline.steps[id].kind) ? [{ step: id, body: inside, runs: false }] : [];
  };
  /** @param {Step} step @param {Open[]} suspended */
  const place = (step, suspended) => {
    if (open.length) open[open.length - 1].holders++;
    step.body.forEach(visit);
    const holder = open.at(-1);
    if (holder && --holder.holders === 0 && holder.ended) close();
    for (const block of suspended.reverse()) {
      if (block.above === null || block.holders > 0) open.push({ ...block, ended: block.above !== null });
    }
  };
  /** @param {number} id */
  const visit = (id) => {
    const step = outline.steps[id];
    if (step.kind === "hook" || (step.when !== null && values[step.when] !== "true")) {
      body().push(...idle(id));
    } else if (step.kind === "pass") {
      body().push({ step: id, body: [], runs: true });
    } else if (step.kind === "reject") {
      rejections.push(step.text ?? "");
    } else if (step.rounds !== undefined && !(Number(values[step.rounds]) >= 1 && Number(values[step.rounds]) < 2 ** 32)) {
      rejections.push(`the repeat at ${step.place} cannot run ${values[step.rounds]} rounds`);
    } else if (step.kind !== "barrier" && step.kind !== "enter") {
      push(id, null);
      step.body.forEach(visit);
      close();
      if (open.at(-1)?.above === id) close();
    } else if (depthOf(step.inner) !== null) {
      place(step, closeTo(depthOf(step.inner) ?? 0));
    } else {
      const suspended = closeTo(open.findIndex((block) => block.step === step.above || block.above === step.above));
      push(id, step.above ?? null);
      place(step, suspended);
    }
  };
  outline.body.forEach(visit);
  return { body: root, rejections };
}

/**
 * The passes that run, in order, each with the properties that hold when it starts in its first round, and those
 * that hold after the last.
 * @param {Outline} outline @param {string[]} values @param {Item[]} body
 * @returns {{before: Map<number, Set<number>>, after: Set<number>}}
 */
function flow(outline, values, body) {
  /** @type {Map<number, Set<number>>} */
  const before = new Map();
  let holding = new Set(outline.requires);
  /** After one of two ways, only what holds after each does. @param {Item[]} one @param {Item[]} other */
  const either = (one, other) => {
    const start = new Set(holding);
    one.forEach(visit);
    const end = holding;
    holding = start;
    other.forEach(visit);
    holding = new Set([...holding].filter((property) => end.has(property)));
  };
  /** @param {Item} item @returns {void} */
  const visit = (item) => {
    const step = outline.steps[item.step];
    if (step.kind === "when") return either(item.body.slice(0, 1), item.body.slice(1));
    if (step.skips) return either(item.body, []);
    if (!item.runs || step.kind !== "pass") return item.body.forEach(visit);
    before.set(item.step, new Set(holding));
    effective(step.destroys, values).forEach((property) => holding.delete(property));
    effective(step.provides, values).forEach((property) => holding.add(property));
  };
  body.forEach(visit);
  return { before, after: holding };
}

/** @param {Effect[] | undefined} effects @param {string[]} values @returns {number[]} */
function effective(effects, values) {
  return (effects ?? []).filter(({ when }) => when === null || values[when] === "true").map(({ property }) => property);
}
