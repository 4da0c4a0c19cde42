import { bar, counted, empty, h, madeBy } from "./parts.js";

const COUNT = 3;
const LONGEST_CELL = 140;

const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

export async function match(fields, { call, model, health }) {
  const [terms, candidates] = [lines(fields.terms), lines(fields.candidates)];
  if (!terms.length) {
    const among = health.dictionary ? "in the server's dictionary, or among your own candidates" : "among the candidates";
    return empty("Give some terms to look up", h("p", `Each gets its best entries ${among}.`));
  }
  if (!candidates.length && !health.dictionary) {
    return empty("Give some candidates", h("p", "Or start the server with ", h("code", "--dictionary"), "."));
  }
  const asked = { terms, candidates: candidates.length ? candidates : null, model: model.id, count: COUNT };
  const answer = await call("v1/match", asked);
  const among = candidates.length ? counted(candidates.length, "candidate") : "the dictionary";
  return {
    status: `${counted(terms.length, "term")} against ${among}, by ${madeBy(answer)}`,
    content: h("div.matches", answer.results.map(termCard)),
  };
}

function termCard({ term, matches }) {
  const lead = matches.length > 1 && `The best leads by ${matches[0].margin.toFixed(2)}.`;
  return h("div.card", h("h2", term), h("p.note", matches.length ? lead : "No match."), h("ol", matches.map(entry)));
}

function entry({ id, name, matched, score, columns }) {
  const others = Object.entries(columns).filter(([, cell]) => cell);
  const details = [
    id !== name && id,
    matched !== name && `as “${matched}”`,
    ...others.map(([heading, cell]) => `${heading}: ${cell.length > LONGEST_CELL ? `${cell.slice(0, LONGEST_CELL)}…` : cell}`),
  ];
  return h(
    "li",
    h("p.word", h("span.name", name), h("span.figure", score.toFixed(2))),
    bar(score),
    h("p.note", details.filter(Boolean).join(" · ")),
  );
}
