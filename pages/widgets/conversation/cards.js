// Builds a turn's card. Users' text only ever becomes text nodes.
const PITCH = { points: 60, semitones: 12 };
const SVG = "http://www.w3.org/2000/svg";

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

function shape(tag, attributes, title) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (title) element.appendChild(document.createElementNS(SVG, "title")).textContent = title;
  return element;
}

function button(label, action, title) {
  const element = Object.assign(make("button", "", label), { title });
  element.dataset.action = action;
  return element;
}

const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
const placeOf = ({ turn, start }) => [turn ? `turn ${turn}` : "", start === null ? "" : clock(start)].filter(Boolean).join(", ");
const textOf = (pieces) => pieces.map((piece) => (Array.isArray(piece) ? piece[0] : piece)).join("");
// Two decimals, or the first digit of a smaller number.
const rounded = (value) => (value === null ? "–" : value && Math.abs(value) < 0.005 ? value.toPrecision(1) : value.toFixed(2));

function words(utterances, kinds = ["echo", "uptake"]) {
  const nodes = utterances.flatMap((pieces) => [...pieces, " "]).map((piece) => {
    if (!Array.isArray(piece)) return piece;
    const [text, kind, source] = piece;
    if (!kinds.includes(kind)) return text;
    const mark = make("mark", kind, text);
    if (source >= 0) mark.dataset.source = source;
    return mark;
  });
  return Object.assign(make("p", "words", ...nodes), { dir: "auto" });
}

function pitch({ pitch: [xs, ys], classes }) {
  const { points, semitones } = PITCH;
  const box = { viewBox: `-1 ${-semitones} ${points + 1} ${2 * semitones + 5}`, preserveAspectRatio: "none" };
  const drawing = shape("svg", box, "Pitch, within an octave of the speaker's median");
  const y = (at) => -Math.max(-semitones, Math.min(semitones, ys[at]));
  const d = xs.map((x, at) => (x - xs[at - 1] <= 3 ? `L${x} ${y(at)}` : `M${x} ${y(at)}h0.1`)).join("");
  drawing.append(shape("path", { class: "median", d: `M0 0H${points}` }), shape("path", { d }));
  const phrases = [];
  for (const [start, end, level, name, fill] of classes) {
    if (level === "global") phrases.push(name.replace(/^\d+ /, ""));
    else drawing.append(shape("rect", { x: start, width: Math.max(end - start - 0.4, 0.3), y: semitones + 1, height: 4, fill }, `Accent class ${name}`));
  }
  const title = `Phrase classes: ${phrases.join(", ")}`;
  return make("div", "pitch", drawing, Object.assign(make("small", "", phrases.join(" · ")), { title }));
}

function score({ title, short, range: [low, high] }, [value, chance]) {
  const at = (number) => Math.max(0, Math.min(100, (100 * (number - low)) / (high - low || 1)));
  const [from, to] = [at(chance ?? value), at(value)];
  const bar = make("span", value > chance ? "bar above" : "bar");
  bar.style.cssText = `--chance:${from}%;--value:${to}%;--from:${Math.min(from, to)}%;--to:${Math.max(from, to)}%`;
  const row = make("div", "score", make("span", "", short), bar, make("span", "", `${rounded(value)} (${rounded(chance)})`));
  return Object.assign(row, { title: `${title}: ${rounded(value)}, chance ${rounded(chance)}` });
}

function heading(card, { speakersWithSound }) {
  const canPlay = speakersWithSound.includes(card.speaker) && card.start !== null && card.end > card.start;
  const buttons = [
    button("▶ Turn", "turn", "Play this turn"),
    "prompt" in card && button("▶ Exchange", "exchange", "Play the prompt and this reply"),
    button("▶ On", "on", "Play on from here"),
  ];
  const place = button(placeOf(card) || "…", "choose", "Choose this turn");
  return make("header", "", make("b", "", card.speaker ?? "?"), place, ...(canPlay ? buttons : []));
}

function swapped(card, content, cardOf) {
  const side = (who, prompt, said, level) =>
    make(
      "div",
      "said",
      make("p", "prompt", make("b", "", `${who}: `), prompt),
      heading(card, who === card.stranger.speaker ? { speakersWithSound: [] } : content),
      words(said, ["echo"]),
      level && make("small", "", level),
    );
  const prompt = cardOf(card.prompt);
  const [value, , surrogate] = card.scores?.[0] ?? [];
  const level = (name, number) => number !== undefined && `${content.scores[0].title} ${rounded(number)}${name}`;
  return [
    side(prompt?.speaker ?? "", Object.values(prompt?.said ?? {}).map(textOf).join(" "), Object.values(card.said), level("", value)),
    side(card.stranger.speaker, card.stranger.prompt, card.stranger.said, level(" (mean of several strangers)", surrogate)),
  ];
}

function drawCard(card, content, cardOf) {
  const scores = Object.entries(card.scores ?? {}).map(([at, levels]) => score(content.scores[at], levels));
  const parts = card.stranger
    ? swapped(card, content, cardOf)
    : [
        make("div", "said", heading(card, content), words(Object.values(card.said))),
        card.pitch && pitch(card),
        content.scores.length && !content.swap ? make("div", "scores", ...scores) : null,
      ];
  const element = make("article", card.turn ? "" : "aside", ...parts);
  element.style.setProperty("--speaker", Object.hasOwn(content.colours, card.speaker) ? content.colours[card.speaker] : "#8A8F98");
  return Object.assign(element, { card });
}

