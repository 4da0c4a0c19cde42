import { card, chips, counted, empty, h, phraseLink, table, whole } from "./parts.js";

const TERMS = 12;

export async function release(_, { call, model }) {
  const { changes } = await call("v1/release");
  if (!changes) {
    const commands = [h("code", "phrasemill retrain"), ", and serve ", h("code", "releases/current")];
    return empty("This model is not part of a release", h("p", "Make releases with ", commands, "."));
  }
  const { previous, terms } = changes;
  const title = previous ? `Release ${changes.release} against ${previous}` : `Release ${changes.release}, the first`;
  return {
    status: title,
    isQuiet: true,
    content: h(
      "div.changes",
      card(title, story(changes), totals(terms, previous), notes(changes.notes)),
      scores(changes.scores[model.id] ?? {}, model.id),
      previous && newTerms(terms),
      moves(changes.moved[model.id] ?? []),
    ),
  };
}

function story({ release, created, words, start, base, previous }) {
  const day = new Date(created).toLocaleString("en-GB", { dateStyle: "long", timeStyle: "short" });
  const space = base === release ? previous && "It starts a new space, so earlier vectors do not fit." : `It shares the space of ${base}.`;
  return [
    `Made on ${day}${words ? ` from ${counted(words, "word")}` : ""}.`,
    start ? `Its training went on from ${start}.` : "It was trained afresh.",
    space,
  ].filter(Boolean).join(" ");
}

function totals(terms, previous) {
  const kinds = Object.entries(terms).filter(([kind]) => previous || kind.startsWith("new"));
  return h("dl.totals", kinds.map(([kind, { count }]) => h("div", h("dt", kind), h("dd", whole(count)))));
}

function notes(lines) {
  const summary = h("summary", `${counted(lines.length, "note")} from the gate`);
  return lines.length > 0 && h("details", summary, lines.map((line) => h("p.notice", line)));
}

function scores(tasks, model) {
  const figure = (score) => score?.toFixed(1) ?? "–";
  const rows = Object.entries(tasks).map(([task, { before, after }]) => {
    const gain = before === null || after === null ? null : Number((after - before).toFixed(1));
    const kind = gain > 0 ? ".better" : gain < 0 ? ".worse" : "";
    return [task, figure(before), figure(after), h(`span${kind}`, gain > 0 ? "+" : "", figure(gain))];
  });
  const note = `Of ${model} at the gate. A small change may be noise.`;
  return rows.length > 0 && card("Scores", note, table(["Task", "#Before", "#After", "#Change"], rows));
}

function newTerms(terms) {
  // Sorted again, because an object puts keys such as "1999" first.
  const commonest = (kind) => Object.entries(terms[kind]?.commonest ?? {}).sort(([, a], [, b]) => b - a);
  const links = ["new phrases", "new words"].flatMap((kind) => commonest(kind).slice(0, TERMS)).map(([term]) => phraseLink(term));
  return card("New phrases and words", links.length ? "The commonest." : "None.", chips(links));
}

function moves(moved) {
  const side = (label, own, other, tag) => {
    const terms = own.map((term, place) => [place > 0 && ", ", other.includes(term) ? term : h(tag, term)]);
    return h("p", h("span.note", label), h("span", terms));
  };
  const rows = moved.map(({ term, cosine, before, after }) =>
    h(
      "li",
      h("p.word", phraseLink(term), h("span.figure.note", cosine.toFixed(3))),
      side("before", before, after, "del"),
      side("after", after, before, "ins"),
    ),
  );
  const note = "Frequent terms, with the cosine of their old and new vectors, and their neighbours.";
  return rows.length > 0 && card("Moved most", note, h("ol.moves", rows));
}
