// Settings, and their spelling in the page's address.

/** The address of a page with no settings. An empty address means those that the page was made with. */
const NO_SETTINGS = "defaults";

/** @param {Option} option @param {string} text @returns {?string} the value, if the option can take it */
function parseValue({ type, choices }, text) {
  if (type === "string") return text;
  if (type !== "int") return choices.includes(text) ? text : null;
  return /^\s*-?\d+\s*$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text) ? String(BigInt(text)) : null;
}

/** @param {Map<string, string>} settings @returns {string} */
function writeAddress(settings) {
  return String(new URLSearchParams([...settings])) || NO_SETTINGS;
}

/**
 * @param {Outline} outline @param {string} address what follows `#`
 * @returns {{settings: Map<string, string>, ignored: string[]}} the settings, and why each other part is left out
 */
function readAddress(outline, address) {
  const written = address === "" ? outline.settings : address === NO_SETTINGS ? [] : new URLSearchParams(address);
  /** @type {Map<string, string>} */
  const settings = new Map();
  const ignored = [];
  /** @type {[Option, string][]} */
  const fixed = [];
  for (const [name, text] of written) {
    const option = outline.options.find((candidate) => candidate.name === name || candidate.aliases.includes(name));
    const value = option ? parseValue(option, text) : null;
    if (!option) ignored.push(`There is no option \`${name}\`.`);
    else if (value === null) ignored.push(`\`${name}\` takes ${option.choices.join(", ") || "a 64-bit integer"}, not \`${text}\`.`);
    else if (option.fixedAt) fixed.push([option, value]);
    else settings.set(option.name, value);
  }
  const values = evaluate(outline, settings);
  for (const [option, value] of fixed) {
    if (value !== values[option.default]) ignored.push(`\`${option.name}\` is fixed to \`${values[option.default]}\` at ${option.fixedAt}.`);
  }
  return { settings, ignored };
}

/** @param {Outline} outline @param {Map<string, string>} settings @returns {string} the command that prints the same */
function printCommand(outline, settings) {
  /** @param {string} word */
  const quote = (word) => (/^[\w./=+:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const flags = [...settings].flatMap(([name, value]) => ["--set", `${name}=${value}`]);
  return ["pipec", "print", ...outline.words, ...flags].map(quote).join(" ");
}
