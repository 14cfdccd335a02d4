// The control of each option.

/** How many characters of a text fit beside the picture. */
const COLUMNS = 28;

/** @param {Option} option @returns {HTMLElement} */
function drawOption({ name, docs, type, choices, fixedAt }) {
  const attributes = { name, ...(fixedAt ? { disabled: "" } : {}) };
  const control =
    type === "bool"
      ? element("input", { ...attributes, type: "checkbox" })
      : choices.length
        ? element("select", attributes, ...choices.map((choice) => element("option", { value: choice }, choice)))
        : element("textarea", { ...attributes, spellcheck: "false" });
  const title = [name, unwrapped(docs).replaceAll("`", ""), fixedAt && `Fixed at ${fixedAt}`].filter(Boolean).join("\n");
  const unset = { type: "button", "data-unset": name, title: "Back to the default", "aria-label": `Set ${name} back to its default` };
  return element("div.option", { title }, element("label", {}, element("span", {}, name), control), element("button", unset, "↺"));
}

/** @param {Element} row @param {string} value @param {boolean} isSet */
function showOption(row, value, isSet) {
  const control = /** @type {HTMLInputElement} */ (row.querySelector("[name]"));
  Object.assign(control, control.type === "checkbox" ? { checked: value === "true" } : { value });
  if (control instanceof HTMLTextAreaElement) {
    Object.assign(control, { cols: Math.min(Math.max(value.length + 1, 7), COLUMNS), rows: Math.ceil(value.length / COLUMNS) || 1 });
  }
  control.setCustomValidity("");
  row.classList.toggle("set", isSet);
}
