import { address, chips, counted, empty, h, madeBy } from "./parts.js";

const SHOWN = 320;
const LEAD_IN = 80;

export async function search({ query }, { call, model, health }) {
  if (!health.index) {
    const commands = [h("code", "phrasemill index"), ", then start the server with ", h("code", "--index")];
    return empty("This server has no index", h("p", "Make one with ", commands, "."));
  }
  if (!query.trim()) {
    const examples = model.examples.map((query) => h("a", { href: address("search", { query }) }, query));
    const hint = h("p", "Documents are ranked by meaning and by their exact words together.");
    return empty(`Search ${counted(health.index.documents, "document")}`, hint, chips(examples));
  }
  const answer = await call("v1/search", { query });
  if (!answer.hits.length) return empty("No documents", h("p", "No word of the query is in a document or has a vector."));
  const words = new Set(query.toLowerCase().match(/[\p{L}\p{N}]{2,}/gu));
  for (const word of "an and as at by for in is of on or the to with".split(" ")) words.delete(word);
  return {
    status: `The best ${answer.hits.length} of ${counted(health.index.documents, "document")}, by ${madeBy(answer)}`,
    content: h("ol.hits", answer.hits.map((hit) => hitCard(hit, words))),
  };
}

function hitCard({ id, score, text, is_cut, cosine, bm25 }, words) {
  const scores = `score ${score.toFixed(2)} · cosine ${cosine.toFixed(2)} · BM25 ${bm25.toFixed(1)}`;
  const passage = h("p.passage", marked(excerpt(text, words), words));
  const more = text.length > SHOWN && h("button.plain", { type: "button", "aria-expanded": "false" }, "Show more");
  if (more) {
    more.addEventListener("click", () => {
      const isOpen = more.ariaExpanded !== "true";
      passage.replaceChildren(...marked(isOpen ? text + (is_cut ? "…" : "") : excerpt(text, words), words));
      more.ariaExpanded = String(isOpen);
      more.textContent = isOpen ? "Show less" : "Show more";
    });
  }
  return h("li.card", h("div.about", h("h2", id), h("p.note", scores)), passage, more);
}

/** Around the first word that the query has too. */
function excerpt(text, words) {
  if (text.length <= SHOWN) return text;
  const first = [...text.matchAll(/[\p{L}\p{N}]+/gu)].find(([word]) => words.has(word.toLowerCase()))?.index ?? 0;
  const start = first < SHOWN - LEAD_IN ? 0 : text.lastIndexOf(" ", first - LEAD_IN) + 1;
  const part = text.slice(start, start + SHOWN).replace(/\s+/g, " ");
  return (start ? "…" : "") + (start + SHOWN < text.length ? `${part.replace(/ \S*$/, "")}…` : part);
}

const marked = (text, words) =>
  text.split(/([\p{L}\p{N}]+)/u).map((part) => (words.has(part.toLowerCase()) ? h("mark", part) : part));
