import { useMemo, useState } from "preact/hooks";
import { count } from "../lib/format";
import { asText, unwrap } from "../lib/json";
import { CopyButton } from "../parts/basics";
import { holds, marked, type Piece, usePhrase } from "./phrase";

const preview = 3000;
// An unclosed string still matches, so that a value cut short is scanned once.
const jsonToken = /("(?:[^"\\]|\\.)*"?:?|-?\d[\d.eE+-]*|true|false|null)/;

const lookOf = (token: string): string =>
  token.endsWith('":') ? "json-key" : token.startsWith('"') ? "json-string" : "json-literal";

const coloured = (json: string): Piece[] => json.split(jsonToken).map((piece, i) => (i % 2 ? [piece, lookOf(piece)] : [piece]));

/** Any payload, as text: prose as it is, and JSON indented, also where a string holds it. */
export function Value({ value }: { value: unknown }) {
  const phrase = usePhrase();
  const [asked, setAsked] = useState(false);
  const { text, json } = useMemo(() => {
    const inner = unwrap(value);
    const indented = asText(inner);
    // Reading JSON can respell it, as 1.0 becomes 1, and so lose what was found.
    if (typeof value === "string" && holds(phrase, value) && !holds(phrase, indented)) return { text: value, json: false };
    return { text: indented, json: typeof inner !== "string" };
  }, [value, phrase]);
  const shown = asked || holds(phrase, text) ? text : text.slice(0, preview).replace(/[\ud800-\udbff]$/, "");
  const drawn = useMemo(
    () => marked(json && shown.length < 100_000 ? coloured(shown) : [[shown]], phrase),
    [shown, json, phrase],
  );
  return (
    <div class="value">
      <pre class={json ? "code" : "prose"}>{text === "" ? <i class="muted">empty</i> : drawn}</pre>
      <CopyButton text={typeof value === "string" ? value : text} what="text" />
      {shown.length < text.length && (
        <button type="button" class="link" onClick={() => setAsked(true)}>
          Show all {count(text.length)} characters
        </button>
      )}
    </div>
  );
}
