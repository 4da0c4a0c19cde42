import { drawMap } from "./map.js";
import { address, bar, card, chips, counted, empty, h, madeBy, phraseLink, table } from "./parts.js";

const COUNT = 16;
const FEATURES = 3;

export async function neighbours({ text, among }, context) {
  const { call, model } = context;
  if (!text.trim()) {
    const hint = h("p", "See what lies nearest to it, and how much each of its words counts.");
    return empty("Type a word or a phrase", hint, chips(model.examples.map(phraseLink)));
  }
  const [similar, explained] = await Promise.all([
    call("v1/similar", { text, among: among ?? "all", model: model.id, count: COUNT, positions: true }),
    // A user's own composition need not be a weighted sum.
    model.kind === "own" ? null : call("v1/explain", { text, model: model.id }),
  ]);
  // A promotion fell between the two answers.
  if (explained && explained.release !== similar.release) return neighbours({ text, among }, context);

  if (!similar.neighbours.length) {
    const unknown = similar.unknown_words.join(", ");
    return empty("No neighbours", h("p", unknown ? `Not in the vocabulary: ${unknown}` : "Try other words."));
  }
  const rows = similar.neighbours.map(({ text, similarity }) => {
    const parts = [h("span.name", text), bar(similarity), h("span.figure", similarity.toFixed(3))];
    return h("li", h("a", { href: address("neighbours", { text, among }) }, parts));
  });
  const note = "Points that lie close are alike. A plane can show that only roughly.";
  return {
    status: `${counted(rows.length, "neighbour")} of “${similar.text}”, by ${madeBy(similar)}`,
    content: h(
      "div.explorer",
      explained && weights(explained.words),
      card("Nearest", "By cosine. Choose one to go on from it.", h("ol.neighbours", rows)),
      card("Map", note, drawMap(similar.text, similar.neighbours, rows)),
    ),
  };
}

function weights(words) {
  const isPlainSum = words.every(({ tag }) => !tag);
  const tiles = words.map((word) => {
    const remarks = [!isPlainSum && `weight ${word.weight.toFixed(2)}`, word.tag, word.is_head && "head"];
    return h(
      "li",
      h("p.word", h("strong", word.token), h("span.figure", `${Math.round(100 * word.share)}%`)),
      bar(word.share),
      h("p.note", remarks.filter(Boolean).join(" · ")),
      !word.known && h("p.note.unknown", word.weight ? "made from its spelling" : "not in the vocabulary"),
    );
  });
  const features = words.flatMap(({ token, features }) =>
    Object.entries(features).slice(0, FEATURES).map(([name, effect]) => [token, name, signed(effect)]),
  );
  const why = h("details", h("summary", "The features behind them"), table(["Word", "Feature", "#Effect"], features));
  const note = `Its share of the phrase's vector${isPlainSum ? "" : ", and how many times its own vector it adds"}.`;
  return h("div.weights", card("Each word's weight", note, h("ol.words", tiles), features.length > 0 && why));
}

const signed = (number) => `${number < 0 ? "−" : "+"}${Math.abs(number).toFixed(2)}`;
