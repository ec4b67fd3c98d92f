// Searching, filtering and copying. The page is complete without this, and stored text never becomes markup here.
"use strict";

const PAGE_ROWS = 15;
const MORE_ROWS = 50;
const ID_START = 4;

/** Case and accents make no difference to a search. */
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const grouped = (number) => number.toLocaleString("en-US");

function enhanceList(list) {
  const form = list.querySelector("form");
  const search = form.querySelector("input");
  const order = form.querySelector("[data-order]");
  const filters = [...form.querySelectorAll("[data-filter]")];
  const container = list.querySelector(".rows");
  const part = (role) => list.querySelector(`[data-role="${role}"]`);
  const [nothing, clear, more] = ["nothing", "clear", "more"].map(part);
  const rows = [...container.children];
  const contents = new Map();
  let matching = rows;

  // Ids are random, so only a fair start of one counts as a match.
  function holds(row, word) {
    if (!contents.has(row)) {
      const all = (selector) => [...row.querySelectorAll(selector)].map((node) => fold(node.textContent));
      contents.set(row, { text: all("[data-text]").join("\n"), ids: all("[data-id]") });
    }
    const { text, ids } = contents.get(row);
    return text.includes(word) || (word.length >= ID_START && ids.some((id) => id.startsWith(word)));
  }

  // Only the rows in view are in the document, which keeps a long list quick.
  function show(count) {
    container.replaceChildren(...matching.slice(0, count));
    nothing.hidden = matching.length > 0;
    more.hidden = count >= matching.length;
    form.querySelector("[role=status]").textContent =
      matching.length === rows.length
        ? `${grouped(rows.length)} listed`
        : `${grouped(matching.length)} of ${grouped(rows.length)} match`;
  }

  function update() {
    const words = fold(search.value).split(/\s+/).filter(Boolean);
    const passes = (row, { value, dataset }) => !value || row.dataset[dataset.filter]?.split(" ").includes(value);
    matching = rows.filter(
      (row) => filters.every((filter) => passes(row, filter)) && words.every((word) => holds(row, word)),
    );
    if (order.value) {
      const [field, sign] = order.value.startsWith("-") ? [order.value.slice(1), 1] : [order.value, -1];
      matching.sort((a, b) => sign * ((a.dataset[field] ?? 0) - (b.dataset[field] ?? 0)));
    }
    show(PAGE_ROWS);
  }

  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  clear.addEventListener("click", () => {
    form.reset();
    update();
    search.focus();
  });
  more.addEventListener("click", () => {
    const shown = container.children.length;
    show(shown + MORE_ROWS);
    matching[shown].querySelector("summary").focus();
  });
  container.addEventListener("toggle", (event) => addCopyButtons(event.target), true);
  update();
  form.hidden = false;
}

function addCopyButtons(scope) {
  for (const code of scope.querySelectorAll(".commands code:only-child")) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
    button.setAttribute("aria-live", "polite");
    button.addEventListener("click", async () => {
      try {
        await navigator.clipboard.writeText(code.textContent);
        button.textContent = "Copied";
      } catch {
        getSelection().selectAllChildren(code);
        button.textContent = "Selected";
      }
      setTimeout(() => (button.textContent = "Copy"), 1500);
    });
    code.after(button);
  }
}

document.querySelectorAll("[data-list]").forEach(enhanceList);
document.querySelectorAll(".welcome").forEach(addCopyButtons);
document.documentElement.classList.add("ready");

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  const isPlain = !event.ctrlKey && !event.metaKey && !event.target.matches("input, select");
  if (event.key === "/" && search && isPlain) {
    event.preventDefault();
    search.focus();
  }
});
