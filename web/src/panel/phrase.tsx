import { type ComponentChildren, createContext } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { query } from "../lib/router";

const literal = (char: string): string => char.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&");

/** One character of a phrase, as it is or as JSON escapes it, also twice over. */
function spellings(char: string): string {
  if (/\w/.test(char)) return char;
  if (char === "\\") return "\\\\+";
  const units = char.split("").map((unit) => `\\\\{1,4}u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const short = JSON.stringify(char).slice(1, -1).replace(/^\\/, "");
  return `(?:${literal(char)}|\\\\{1,7}${[...short].map(literal).join("")}|${units.join("")})`;
}

/** Finds a phrase as search does, in text as the panel shows it: JSON is indented there, and its strings are escaped. */
function patternOf(phrase: string): RegExp {
  // A run of backslashes is matched as one, or the ways to divide it would be endless.
  const parts = phrase
    .replace(/\\+/g, "\\")
    .split(/\s*([:,[\]{}])\s*/)
    .filter(Boolean);
  return new RegExp(parts.map((part) => [...part].map(spellings).join("")).join("(?:\\s|\\\\{1,4}[nrt])*"), "giu");
}

const Phrase = createContext<RegExp | undefined>(undefined);

/** Has all within it unfold and mark the phrase that a search found, which is in the URL. */
export function WithPhrase({ children }: { children: ComponentChildren }) {
  const phrase = query().find?.trim().slice(0, 1000);
  return <Phrase.Provider value={useMemo(() => (phrase ? patternOf(phrase) : undefined), [phrase])}>{children}</Phrase.Provider>;
}

export const usePhrase = (): RegExp | undefined => useContext(Phrase);

export const holds = (phrase: RegExp | undefined, value: unknown): boolean =>
  phrase !== undefined && (typeof value === "string" ? value : (JSON.stringify(value) ?? "")).search(phrase) >= 0;

/** A stretch of text, and the class that colours it. */
export type Piece = [text: string, look?: string];

const maxMarks = 200;

/** Draws the pieces of a text, with the phrase marked wherever it lies across them. */
export function marked(pieces: Piece[], phrase: RegExp | undefined): ComponentChildren[] {
  const edges: number[] = [];
  const whole = phrase ? pieces.map(([text]) => text).join("") : "";
  for (const match of phrase ? whole.matchAll(phrase) : []) {
    if (edges.push(match.index, match.index + match[0].length) === 2 * maxMarks) break;
  }
  const drawn: ComponentChildren[] = [];
  let [at, passed] = [0, 0];
  for (let [text, look] of pieces) {
    while (text) {
      while (at === edges[passed]) passed++;
      const part = text.slice(0, (edges[passed] ?? Infinity) - at);
      drawn.push(passed % 2 ? <mark>{part}</mark> : look ? <span class={look}>{part}</span> : part);
      [text, at] = [text.slice(part.length), at + part.length];
    }
  }
  return drawn;
}

/** Brings a mark into view: the first outside the folded history, or else the last in it. */
export function revealMark(within: HTMLElement): void {
  const marks = [...within.querySelectorAll("mark")];
  (marks.find((mark) => !mark.closest("details")) ?? marks.at(-1))?.scrollIntoView({ block: "center" });
}
