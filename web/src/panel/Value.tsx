import { useMemo, useState } from "preact/hooks";
import { count } from "../lib/format";
import { asText, unwrap } from "../lib/json";
import { CopyButton } from "../parts/basics";

const preview = 3000;
// An unclosed string still matches, so that a value cut short is scanned once.
const jsonToken = /("(?:[^"\\]|\\.)*"?:?|-?\d[\d.eE+-]*|true|false|null)/;

function highlight(json: string) {
  return json.split(jsonToken).map((piece, i) => {
    if (i % 2 === 0) return piece;
    return (
      <span key={i} class={piece.endsWith('":') ? "json-key" : piece.startsWith('"') ? "json-string" : "json-literal"}>
        {piece}
      </span>
    );
  });
}

/** Any payload, as text: prose as it is, and JSON indented, also where a string holds it. */
export function Value({ value }: { value: unknown }) {
  const [whole, setWhole] = useState(false);
  const { text, json } = useMemo(() => {
    const inner = unwrap(value);
    return { text: asText(inner), json: typeof inner !== "string" };
  }, [value]);
  const shown = whole ? text : text.slice(0, preview).replace(/[\ud800-\udbff]$/, "");
  return (
    <div class="value">
      <pre class={json ? "code" : "prose"}>{json && shown.length < 100_000 ? highlight(shown) : shown}</pre>
      <CopyButton text={typeof value === "string" ? value : text} what="text" />
      {shown.length < text.length && (
        <button type="button" class="link" onClick={() => setWhole(true)}>
          Show all {count(text.length)} characters
        </button>
      )}
    </div>
  );
}
