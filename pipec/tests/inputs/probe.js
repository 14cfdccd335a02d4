// Appended to a page by the browser tests. It only works the controls and reads what is on show.

/** @param {string} selector @returns {any} */
const $ = (selector) => document.querySelector(selector);

/** @param {string} selector @returns {string[]} */
const names = (selector) => [...document.querySelectorAll(selector)].map((node) => node.dataset.name);

/** @param {string[]} settings each `OPTION=VALUE` */
const choose = (settings) => {
  $("#reset").click();
  for (const [name, value] of settings.map((setting) => setting.split("="))) {
    const control = $(`#options [name="${name}"]`);
    Object.assign(control, control.type === "checkbox" ? { checked: value === "true" } : { value });
    control.dispatchEvent(new Event("change", { bubbles: true }));
  }
};

/** @param {Element} block @returns {string} the passes that run, as `a,walk(b,c)` */
const nesting = (block = $("#picture > .walk")) =>
  [...block.querySelectorAll(".runs")]
    .filter((node) => node.parentElement.closest(".walk") === block)
    .map((node) => (node.matches(".walk") ? `${node.dataset.name}(${nesting(node)})` : node.firstChild.textContent))
    .join();

/** @param {() => unknown} move changes the address @returns {Promise<unknown>} once the page has heard of it */
const navigate = (move) => new Promise((resolve) => (addEventListener("hashchange", () => setTimeout(resolve), { once: true }), move()));

/** @param {string} text */
const search = (text) => Object.assign($("#search"), { value: text }).dispatchEvent(new Event("input"));

/** @param {boolean} shiftKey @returns {string} the count beside the search box */
const enter = (shiftKey = false) => {
  $("#search").dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", shiftKey, bubbles: true }));
  return $("#matches").value;
};

/** @param {string} selector @returns {string[]} */
const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.innerText);

/** @param {number} index @param {() => unknown} probe */
const report = async (index, probe) => {
  try {
    parent.postMessage([index, await probe()], "*");
  } catch (error) {
    parent.postMessage([index, error.stack], "*");
  }
};
